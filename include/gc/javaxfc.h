/* What a Java runtime needs beyond gc.h. */
#ifndef GC_JAVAXFC_H
#define GC_JAVAXFC_H

#include "gc.h"

GC_BEGIN_DECLS

/* Runs every registered finalizer, even those of reachable objects, until none is left. */
GC_API void GC_finalize_all(void);

#ifdef GC_THREADS

#ifndef GC_SUSPEND_THREAD_ID
#define GC_SUSPEND_THREAD_ID void *
#endif

/* Suspend and resume a registered thread. Suspensions do not nest. */
GC_API void GC_suspend_thread(GC_SUSPEND_THREAD_ID thread);
GC_API void GC_resume_thread(GC_SUSPEND_THREAD_ID thread);
GC_API int GC_is_thread_suspended(GC_SUSPEND_THREAD_ID thread);

#endif

GC_END_DECLS

#endif
