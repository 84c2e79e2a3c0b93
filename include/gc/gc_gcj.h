/* Objects in the style of the GNU Java compiler: the first word points to a
 * type, and the type's second word is a descriptor (see gc_mark.h). */
#ifndef GC_GCJ_H
#define GC_GCJ_H

#include "gc.h"

GC_BEGIN_DECLS

/* Call this first. It installs a GC_mark_proc under one of the reserved
 * indexes. Checked objects are marked by it, with an environment of 1. */
GC_API void GC_init_gcj_malloc(int index, void *mark_procedure);

/* Each returns a cleared object whose first word is type. */
GC_API GC_ALLOCATES(1) void *GC_gcj_malloc(size_t size, void *type);
GC_API GC_ALLOCATES(1) void *GC_gcj_malloc_ignore_off_page(size_t size, void *type);
GC_API GC_ALLOCATES(1) void *GC_debug_gcj_malloc(size_t size, void *type, GC_EXTRA_PARAMS);

/* The kinds of plain and of checked objects. */
GC_API int GC_gcj_kind;
GC_API int GC_gcj_debug_kind;

#ifdef GC_DEBUG
#define GC_GCJ_MALLOC(size, type) GC_debug_gcj_malloc(size, type, GC_EXTRAS)
#define GC_GCJ_MALLOC_IGNORE_OFF_PAGE(size, type) GC_debug_gcj_malloc(size, type, GC_EXTRAS)
#else
#define GC_GCJ_MALLOC(size, type) GC_gcj_malloc(size, type)
#define GC_GCJ_MALLOC_IGNORE_OFF_PAGE(size, type) GC_gcj_malloc_ignore_off_page(size, type)
#endif

GC_END_DECLS

#endif
