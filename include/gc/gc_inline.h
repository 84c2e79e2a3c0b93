/* Allocation from free lists that the client keeps, for compilers that emit C.
 *
 * The lists are an array of GC_TINY_FREELISTS pointers that belongs to one
 * thread and that the collector can see. Sizes are exact here: with interior
 * pointers on, the client must itself ask for the spare byte at the end. */
#ifndef GC_INLINE_H
#define GC_INLINE_H

#include "gc.h"
#include "gc_tiny_fl.h"

#ifndef GC_ASSERT
#ifdef NDEBUG
#define GC_ASSERT(condition)
#else
#include <assert.h>
#define GC_ASSERT(condition) assert(condition)
#endif
#endif

#ifdef __GNUC__
#define GC_EXPECT(value, usual) __builtin_expect(value, usual)
#else
#define GC_EXPECT(value, usual) (value)
#endif

#ifndef GC_PREFETCH_FOR_WRITE
#if defined(__GNUC__) && !defined(GC_NO_PREFETCH_FOR_WRITE)
#define GC_PREFETCH_FOR_WRITE(address) __builtin_prefetch((address), 1)
#else
#define GC_PREFETCH_FOR_WRITE(address) (void)0
#endif
#endif

GC_BEGIN_DECLS

/* The kinds of GC_malloc_atomic and of GC_malloc. */
#define GC_I_PTRFREE 0
#define GC_I_NORMAL 1

GC_API GC_ALLOCATES(1) void *GC_malloc_kind(size_t size, int kind);

#ifdef GC_THREADS
GC_API GC_ALLOCATES(1) void *GC_malloc_kind_global(size_t size, int kind);
#else
#define GC_malloc_kind_global GC_malloc_kind
#endif

/* Stores in *list some new objects, linked through their first words, or NULL.
 * The size is a whole number of granules. The links of pointer-free objects are
 * not followed, so the client must keep each of those alive by other means. */
GC_API void GC_generic_malloc_many(size_t size, int kind, void **list);

/* Prints the free objects of one kind and size. */
GC_API void GC_print_free_list(int kind, size_t granules);

GC_END_DECLS

/* Sets result to an object of the given granules and kind, and then runs init,
 * which must overwrite the link in its first word. Objects too large for a list
 * come from the expression fallback.
 *
 * Lists start as NULL. Or they start as (void *)1, which is a counter: the first
 * direct granules of that size then also come from fallback, so that a size
 * that is hardly used never takes a whole list. */
#define GC_FAST_MALLOC_GRANS(result, granules, lists, direct, kind, fallback, init)         \
  do {                                                                                      \
    void **GC_list;                                                                         \
    void *GC_head;                                                                          \
    void *GC_rest;                                                                          \
    if (GC_EXPECT((granules) >= GC_TINY_FREELISTS, 0)) {                                    \
      result = (fallback);                                                                  \
      break;                                                                                \
    }                                                                                       \
    GC_list = (lists) + (granules);                                                         \
    GC_head = *GC_list;                                                                     \
    if (GC_EXPECT((GC_word)GC_head <= (GC_word)(direct) + GC_TINY_FREELISTS + 1, 0)) {      \
      if (GC_head != NULL && (GC_signed_word)GC_head <= (GC_signed_word)(direct)) {         \
        *GC_list = (void *)((GC_word)GC_head + (granules) + 1);                             \
        result = (fallback);                                                                \
        break;                                                                              \
      }                                                                                     \
      GC_generic_malloc_many(GC_RAW_BYTES_FROM_INDEX((granules) + ((granules) == 0)), kind, \
                             GC_list);                                                      \
      GC_head = *GC_list;                                                                   \
      if (GC_head == NULL) {                                                                \
        result = GC_get_oom_fn()(GC_RAW_BYTES_FROM_INDEX(granules));                        \
        break;                                                                              \
      }                                                                                     \
    }                                                                                       \
    GC_rest = GC_NEXT(GC_head);                                                             \
    result = GC_head;                                                                       \
    *GC_list = GC_rest;                                                                     \
    init;                                                                                   \
    GC_PREFETCH_FOR_WRITE(GC_rest);                                                         \
    if ((kind) != GC_I_PTRFREE) {                                                           \
      GC_end_stubborn_change(GC_list);                                                      \
      GC_reachable_here(GC_rest);                                                           \
    }                                                                                       \
    GC_ASSERT((GC_signed_word)(GC_size(GC_head) - GC_RAW_BYTES_FROM_INDEX(granules)) >= 0); \
  } while (0)

#define GC_WORDS_TO_WHOLE_GRANULES(words) GC_WORDS_TO_GRANULES((words) + GC_GRANULE_WORDS - 1)

/* The same for a size in words, with lists that start as NULL. */
#define GC_MALLOC_WORDS_KIND(result, words, lists, kind, init)                              \
  do {                                                                                      \
    size_t GC_granules = GC_WORDS_TO_WHOLE_GRANULES(words);                                 \
    GC_FAST_MALLOC_GRANS(result, GC_granules, lists, 0, kind,                               \
                         GC_malloc_kind(GC_RAW_BYTES_FROM_INDEX(GC_granules), kind), init); \
  } while (0)

#define GC_MALLOC_WORDS(result, words, lists) \
  GC_MALLOC_WORDS_KIND(result, words, lists, GC_I_NORMAL, GC_NEXT(result) = NULL)

#define GC_MALLOC_ATOMIC_WORDS(result, words, lists) \
  GC_MALLOC_WORDS_KIND(result, words, lists, GC_I_PTRFREE, (void)0)

/* Sets result to a new pair of two pointers. */
#define GC_CONS(result, first, second, lists)                     \
  do {                                                            \
    void *GC_first = (void *)(first);                             \
    void *GC_second = (void *)(second);                           \
    GC_MALLOC_WORDS_KIND(result, 2, lists, GC_I_NORMAL, (void)0); \
    if ((result) != NULL) {                                       \
      *(void **)(result) = GC_first;                              \
      GC_ptr_store_and_dirty((void **)(result) + 1, GC_second);   \
      GC_reachable_here(GC_first);                                \
    }                                                             \
  } while (0)

#endif
