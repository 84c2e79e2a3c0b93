/* A thread can hold objects without ever allocating one, so the collector must know it from its start.
 *
 * These definitions come before libc's, and send every library's threads through GC_pthread_create
 * and its family. Those call the plain names in turn, and are told apart by the return address. */
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include "private.h"

#include <dlfcn.h>
#include <stdio.h>
#include <threads.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))
#define CALLED_BY_COLLECTOR() in_same_image(__builtin_return_address(0), tansu_version())

static bool in_same_image(const void *one, const void *other) {
    struct dl_find_object first, second;
    return _dl_find_object((void *)one, &first) == 0 && _dl_find_object((void *)other, &second) == 0 &&
           first.dlfo_link_map == second.dlfo_link_map;
}

/* Found once, since dlsym takes the loader's lock, and the collector starts its helpers under its own. */
static struct {
    __typeof__(&pthread_create) create;
    __typeof__(&pthread_join) join;
    __typeof__(&pthread_detach) detach;
    __typeof__(&pthread_exit) exit;
} libc;

static void find_libc(void) {
    libc.create = NEXT(pthread_create);
    libc.join = NEXT(pthread_join);
    libc.detach = NEXT(pthread_detach);
    libc.exit = NEXT(pthread_exit);
}

/* Another library's constructor may start a thread before ours has run. */
static void prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_libc);
}

/* When a C program loads Objective-C libraries, libc comes first, and threads start unseen. */
static __attribute__((constructor)) void check_precedence(void) {
    prepare();
    if (!in_same_image(dlsym(RTLD_DEFAULT, "pthread_create"), &libc)) widen_roots();
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    prepare();
    return (CALLED_BY_COLLECTOR() ? libc.create : GC_pthread_create)(thread, attributes, start, argument);
}

int pthread_join(pthread_t thread, void **result) {
    prepare();
    return (CALLED_BY_COLLECTOR() ? libc.join : GC_pthread_join)(thread, result);
}

int pthread_detach(pthread_t thread) {
    prepare();
    return (CALLED_BY_COLLECTOR() ? libc.detach : GC_pthread_detach)(thread);
}

void pthread_exit(void *result) {
    prepare();
    (CALLED_BY_COLLECTOR() ? libc.exit : GC_pthread_exit)(result);
    __builtin_unreachable();
}

/* glibc starts these threads by a call that cannot be replaced. */
int thrd_create(thrd_t *thread, thrd_start_t start, void *argument) {
    widen_roots();
    return NEXT(thrd_create)(thread, start, argument);
}

static __thread bool registered_here;

void objc_registerThreadWithCollector(void) {
    struct GC_stack_base bottom;
    if (GC_thread_is_registered()) return;
    if (GC_get_stack_base(&bottom) == GC_SUCCESS && GC_register_my_thread(&bottom) == GC_SUCCESS)
        registered_here = true;
    else
        widen_roots();
}

void objc_unregisterThreadWithCollector(void) {
    if (registered_here) GC_unregister_my_thread();
    registered_here = false;
}

void objc_assertRegisteredThreadWithCollector(void) {
    GC_init();
    if (GC_thread_is_registered()) return;
    fputs("tansu: a thread uses objects without objc_registerThreadWithCollector; it is registered now\n", stderr);
    objc_registerThreadWithCollector();
}
