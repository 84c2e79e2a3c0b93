/* The calls that follow back pointers are only in special builds of Boehm, and
 * are not in Tansu. This file serves programs that include it regardless. */
#ifndef GC_BACKPTR_H
#define GC_BACKPTR_H

#include "gc.h"

typedef enum {
  GC_UNREFERENCED,
  GC_NO_SPACE,
  GC_REFD_FROM_ROOT,
  GC_REFD_FROM_REG,
  GC_REFD_FROM_HEAP,
  GC_FINALIZER_REFD
} GC_ref_kind;

#endif
