/* The collector's forms of the thread calls, and macros that send the usual
 * names to them. gc.h includes this file when GC_THREADS is defined.
 *
 *   GC_NO_THREAD_REDIRECTS     declare the calls, but define no macros
 *   GC_PTHREAD_REDIRECTS_ONLY  define the macros, but declare nothing
 *   GC_NO_DLOPEN, GC_NO_PTHREAD_SIGMASK, GC_NO_PTHREAD_CANCEL  leave one call alone */
#if defined(GC_H) && defined(GC_PTHREADS) && !defined(GC_PTHREAD_REDIRECTS_H)
#define GC_PTHREAD_REDIRECTS_H

#ifndef GC_PTHREAD_REDIRECTS_ONLY

#include <pthread.h>
#ifndef GC_NO_DLOPEN
#include <dlfcn.h>
#endif
#ifndef GC_NO_PTHREAD_SIGMASK
#include <signal.h>
#endif

/* Strict ISO C has no sigset_t. */
#if !defined(GC_NO_PTHREAD_SIGMASK) && !defined(GC_PTHREAD_SIGMASK_NEEDED) && \
    !(defined(_POSIX_C_SOURCE) && _POSIX_C_SOURCE >= 199506L)
#define GC_NO_PTHREAD_SIGMASK
#endif

#ifndef GC_SUSPEND_THREAD_ID
#define GC_SUSPEND_THREAD_ID pthread_t
#endif
#ifndef GC_PTHREAD_CREATE_CONST
#define GC_PTHREAD_CREATE_CONST const
#endif

GC_BEGIN_DECLS

/* The new thread is registered, and its argument and result are kept alive. */
GC_API int GC_pthread_create(pthread_t *thread, GC_PTHREAD_CREATE_CONST pthread_attr_t *attributes,
                             void *(*start)(void *), void *argument);
GC_API int GC_pthread_join(pthread_t thread, void **result);
GC_API int GC_pthread_detach(pthread_t thread);
GC_API void GC_pthread_exit(void *result) GC_PTHREAD_EXIT_ATTRIBUTE;

#ifndef GC_NO_PTHREAD_CANCEL
GC_API int GC_pthread_cancel(pthread_t thread);
#endif

#ifndef GC_NO_PTHREAD_SIGMASK
/* Never blocks the signal that stops threads. */
GC_API int GC_pthread_sigmask(int how, const sigset_t *set, sigset_t *old_set);
#endif

#ifndef GC_NO_DLOPEN
GC_API void *GC_dlopen(const char *path, int flags);
#endif

GC_END_DECLS

#endif

#if !defined(GC_NO_THREAD_REDIRECTS) && !defined(GC_USE_LD_WRAP) && !defined(GC_BUILD)

#undef pthread_create
#define pthread_create GC_pthread_create
#undef pthread_join
#define pthread_join GC_pthread_join
#undef pthread_detach
#define pthread_detach GC_pthread_detach
#undef pthread_exit
#define pthread_exit GC_pthread_exit

#ifndef GC_NO_PTHREAD_CANCEL
#undef pthread_cancel
#define pthread_cancel GC_pthread_cancel
#endif

#ifndef GC_NO_PTHREAD_SIGMASK
#undef pthread_sigmask
#define pthread_sigmask GC_pthread_sigmask
#endif

#ifndef GC_NO_DLOPEN
#undef dlopen
#define dlopen GC_dlopen
#endif

#endif

#endif
