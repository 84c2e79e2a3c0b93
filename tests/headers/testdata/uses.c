/* Expands the larger macros, whose warnings show only where they are used. */
#include <gc.h>
#include <gc_backptr.h>
#include <gc_disclaim.h>
#include <gc_gcj.h>
#include <gc_inline.h>
#include <gc_mark.h>
#include <gc_typed.h>
#include <javaxfc.h>
#include <tansu.h>

struct pair {
  long number;
  struct pair *next;
};

void *allocate(void **lists, size_t granules) {
  GC_word bitmap[GC_BITMAP_SIZE(struct pair)] = {0};
  struct pair *pair;
  void *object;

  GC_INIT()
  GC_set_bit(bitmap, GC_WORD_OFFSET(struct pair, next));
  pair = GC_MALLOC_EXPLICITLY_TYPED(sizeof *pair, GC_make_descriptor(bitmap, GC_WORD_LEN(struct pair)));
  GC_PTR_STORE(&pair->next, GC_NEW(struct pair));
  GC_REGISTER_FINALIZER(pair, NULL, NULL, NULL, NULL);
  GC_POST_INCR(pair);
  GC_POST_DECR(pair);
  GC_FAST_MALLOC_GRANS(object, granules, lists, 10, GC_I_NORMAL, NULL, (void)0);
  GC_FAST_MALLOC_GRANS(object, 0, lists, 0, GC_I_PTRFREE, NULL, (void)0);
  GC_MALLOC_WORDS(object, 3, lists);
  GC_CONS(object, object, GC_PTR_ADD(pair, 0), lists);
  GC_reachable_here(pair);
  return object;
}

struct GC_ms_entry *mark(void **object, struct GC_ms_entry *top, struct GC_ms_entry *limit) {
  return GC_MARK_AND_PUSH(*object, top, limit, object);
}
