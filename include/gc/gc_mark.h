/* For language runtimes: object kinds, mark procedures and root hooks.
 * A name that ends in _inner is for callers that hold the lock. */
#ifndef GC_MARK_H
#define GC_MARK_H

#include "gc.h"

GC_BEGIN_DECLS

/* A descriptor is a word that says where an object's pointers are. Its low two
 * bits say how to read the rest:
 *
 *   LENGTH      The word is the number of leading bytes to scan.
 *   BITMAP      A bit for each word of the object, from the top bit down.
 *   PROC        Call a mark procedure: see GC_MAKE_PROC.
 *   PER_OBJECT  The rest is the offset in the object of the real descriptor. If
 *               it is negative, the object's first word points to a type, and
 *               the descriptor is at type - rest - GC_INDIR_PER_OBJ_BIAS. */
#define GC_DS_TAG_BITS 2
#define GC_DS_TAGS ((1 << GC_DS_TAG_BITS) - 1)
#define GC_DS_LENGTH 0
#define GC_DS_BITMAP 1
#define GC_DS_PROC 2
#define GC_DS_PER_OBJECT 3
#define GC_INDIR_PER_OBJ_BIAS 0x10

#define GC_LOG_MAX_MARK_PROCS 6
#define GC_MAX_MARK_PROCS (1 << GC_LOG_MAX_MARK_PROCS)

/* The first indexes are for compilers that need one before run time. */
#define GC_RESERVED_MARK_PROCS 8
#define GC_GCJ_RESERVED_MARK_PROC_INDEX 0

/* The descriptor that calls procedure number index with the given environment. */
#define GC_MAKE_PROC(index, environment) \
  (((((GC_word)(environment) << GC_LOG_MAX_MARK_PROCS) | (index)) << GC_DS_TAG_BITS) | GC_DS_PROC)

/* An entry of the mark stack. Clients only pass pointers to it along. */
#if defined(GC_BUILD) || defined(NOT_GCBUILD)
struct GC_ms_entry;
#else
struct GC_ms_entry {
  void *opaque;
};
#endif

/* A mark procedure gives each pointer in an object to GC_MARK_AND_PUSH, and
 * returns the last top that it got back. It runs with the world stopped, perhaps
 * on several threads at once, and must accept an object that is still all zero
 * but for its first word. */
typedef struct GC_ms_entry *(*GC_mark_proc)(GC_word *object, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, GC_word environment);

/* About how many bytes one call of a mark procedure is expected to scan. */
#define GC_PROC_BYTES 100

/* Returns the procedure's index, for GC_MAKE_PROC. */
GC_API unsigned GC_new_proc(GC_mark_proc procedure);
GC_API unsigned GC_new_proc_inner(GC_mark_proc procedure);

/* Every object lies between these two addresses. */
GC_API void *GC_least_plausible_heap_addr;
GC_API void *GC_greatest_plausible_heap_addr;

/* If pointer, read from *source, leads to an unmarked object, marks that and
 * queues it for scanning. Returns the new top. */
GC_API struct GC_ms_entry *GC_mark_and_push(void *pointer, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, void **source);

#define GC_MARK_AND_PUSH(pointer, top, limit, source)                    \
  ((GC_word)(pointer) < (GC_word)GC_least_plausible_heap_addr ||         \
           (GC_word)(pointer) > (GC_word)GC_greatest_plausible_heap_addr \
       ? (top)                                                           \
       : GC_mark_and_push(pointer, top, limit, source))

/* A kind is a family of objects that share a descriptor. With add_size, each
 * object's size is added to the descriptor; with clear, new objects are zeroed.
 * Both are 0 or 1, and free_list comes from GC_new_free_list. */
GC_API unsigned GC_new_kind(void **free_list, GC_word descriptor, int add_size, int clear)
    GC_ATTR_NONNULL(1);
GC_API unsigned GC_new_kind_inner(void **free_list, GC_word descriptor, int add_size, int clear)
    GC_ATTR_NONNULL(1);
GC_API void **GC_new_free_list(void);
GC_API void **GC_new_free_list_inner(void);

/* As the calls of gc.h without "generic_", for any kind. */
GC_API GC_ALLOCATES(1) void *GC_generic_malloc(size_t size, int kind);
GC_API GC_ALLOCATES(1) void *GC_generic_malloc_ignore_off_page(size_t size, int kind);
GC_API GC_ALLOCATES(1) void *GC_generic_malloc_uncollectable(size_t size, int kind);

/* Returns an object's kind, and gives its size unless size is NULL. */
GC_API int GC_get_kind_and_size(const void *object, size_t *size) GC_ATTR_NONNULL(1);

/* Allocates with a kind that GC_get_kind_and_size returned, uncollectable ones
 * included. It is not for typed or gcj objects. */
GC_API GC_ALLOCATES(1) void *GC_generic_or_special_malloc(size_t size, int kind);
GC_API GC_ALLOCATES(1) void *GC_debug_generic_or_special_malloc(size_t size, int kind,
                                                                GC_EXTRA_PARAMS);
#ifdef GC_DEBUG
#define GC_GENERIC_OR_SPECIAL_MALLOC(size, kind) \
  GC_debug_generic_or_special_malloc(size, kind, GC_EXTRAS)
#else
#define GC_GENERIC_OR_SPECIAL_MALLOC(size, kind) GC_generic_or_special_malloc(size, kind)
#endif

/* Names an object's type in reports, in a buffer of GC_TYPE_DESCR_LEN bytes. */
#define GC_TYPE_DESCR_LEN 40
typedef void (*GC_describe_type_fn)(void *object, char *buffer);
GC_API void GC_register_describe_type_fn(int kind, GC_describe_type_fn describe);

/* The checking allocator's header lies between GC_base and the client's pointer. */
GC_API GC_ATTR_CONST size_t GC_get_debug_header_size(void);
#define GC_USR_PTR_FROM_BASE(base) ((void *)((char *)(base) + GC_get_debug_header_size()))
#ifdef GC_BUILD
GC_API const size_t GC_debug_header_size;
#else
GC_API GC_ATTR_DEPRECATED size_t GC_debug_header_size;
#endif

/* Runs under the lock as each full collection begins, before the world stops. */
typedef void (*GC_start_callback_proc)(void);
GC_API void GC_set_start_callback(GC_start_callback_proc callback);
GC_API GC_start_callback_proc GC_get_start_callback(void);

/* The root hook runs with the world stopped. It reports roots with the calls
 * below, and must call the hook that it replaced. */
typedef void (*GC_push_other_roots_proc)(void);
GC_API void GC_set_push_other_roots(GC_push_other_roots_proc hook);
GC_API GC_push_other_roots_proc GC_get_push_other_roots(void);

/* Scan a range: at some time in this collection; before returning; and, unless
 * all is set, only where it may have been written. */
GC_API void GC_push_all(void *start, void *end);
GC_API void GC_push_all_eager(void *start, void *end);
GC_API void GC_push_conditional(void *start, void *end, int all);
GC_API void GC_push_finalizer_structures(void);

/* An object's mark. The caller holds the lock. */
GC_API int GC_is_marked(const void *object) GC_ATTR_NONNULL(1);
GC_API void GC_set_mark_bit(const void *object) GC_ATTR_NONNULL(1);
GC_API void GC_clear_mark_bit(const void *object) GC_ATTR_NONNULL(1);

/* Visits the objects that the last collection marked. */
typedef void (*GC_reachable_object_proc)(void *object, size_t size, void *client_data);
GC_API void GC_enumerate_reachable_objects_inner(GC_reachable_object_proc visit, void *client_data)
    GC_ATTR_NONNULL(1);

/* Whether the address is in a data segment that the collector found by itself. */
GC_API int GC_is_tmp_root(void *address);

/* Wipes some of the dead stack below the caller, and returns its argument. */
GC_API void *GC_clear_stack(void *argument);

GC_END_DECLS

#endif
