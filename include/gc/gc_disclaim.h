/* Cheap finalization, by a procedure that sees each dead object of a kind. It
 * runs under the lock, and must not make the object reachable again. */
#ifndef GC_DISCLAIM_H
#define GC_DISCLAIM_H

#include "gc.h"

GC_BEGIN_DECLS

/* Returns 0 to let the object go, or nonzero to keep it for one more collection. */
typedef int (*GC_disclaim_proc)(void *object);

/* With mark_from_all, what a dead object points to is still there when the
 * procedure runs, and so a chain takes a collection for each link. GC_free does
 * not call the procedure. */
GC_API void GC_register_disclaim_proc(int kind, GC_disclaim_proc procedure, int mark_from_all);

struct GC_finalizer_closure {
  GC_finalization_proc proc;
  void *cd;
};

/* Call this before GC_finalized_malloc. */
GC_API void GC_init_finalized_malloc(void);

/* Allocates an object that is given to closure->proc, with closure->cd, when it
 * dies. The result lies one word past its GC_base. */
GC_API GC_ALLOCATES(1) void *GC_finalized_malloc(size_t size,
                                                 const struct GC_finalizer_closure *closure)
    GC_ATTR_NONNULL(2);

GC_END_DECLS

#endif
