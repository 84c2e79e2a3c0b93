/* The making and finalizing of objects. */
#include "private.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

IMP empty_finalize;

static __thread size_t finalized;

size_t finalized_by_this_thread(void) { return finalized; }

/* An exception must not unwind through the collector, nor surface in whichever allocation ran it. */
static void send_finalize(id object) {
    finalized++;
    @try {
        [object finalize];
    } @catch (id exception) {
        fprintf(stderr, "tansu: -[%s finalize] threw an exception of class %s, which is ignored\n", object_getClassName(object),
                object_getClassName(exception));
    }
}

/* Lists that any thread may push on. Their cells are collected, so no address is reused while a thread holds it. */
struct cell {
    id item;
    struct cell *next;
};

static void push(struct cell **list, id item) {
    struct cell *cell = GC_NEW(struct cell);
    if (!cell) GC_abort_on_oom();
    *cell = (struct cell){item, __atomic_load_n(list, __ATOMIC_RELAXED)};
    while (!__atomic_compare_exchange_n(list, &cell->next, cell, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {}
}

static struct cell *main_thread_classes;
static struct cell *deferred; /* dead objects that wait for the main thread, newest first */

void objc_finalizeOnMainThread(Class cls) { push(&main_thread_classes, cls); }

static bool needs_main_thread(id object) {
    for (struct cell *cell = __atomic_load_n(&main_thread_classes, __ATOMIC_ACQUIRE); cell; cell = cell->next)
        for (Class cls = object_getClass(object); cls; cls = class_getSuperclass(cls))
            if (cls == cell->item) return true;
    return false;
}

/* The answer is kept, since every allocation asks while objects wait. A fork makes its caller the main thread. */
static __thread enum { UNKNOWN, MAIN, OTHER } role;

static void become_main_thread(void) { role = MAIN; }

static __attribute__((constructor)) void watch_forks(void) { pthread_atfork(NULL, NULL, become_main_thread); }

static bool on_main_thread(void) {
    if (role == UNKNOWN) role = gettid() == getpid() ? MAIN : OTHER;
    return role == MAIN;
}

void finalize_deferred(void) {
    static bool running; /* only the main thread reads it */
    if (!__atomic_load_n(&deferred, __ATOMIC_RELAXED) || !on_main_thread() || running || tansu_is_destroying()) return;
    struct cell *oldest = NULL;
    for (struct cell *cell = __atomic_exchange_n(&deferred, NULL, __ATOMIC_ACQUIRE), *next; cell; cell = next) {
        next = cell->next;
        cell->next = oldest;
        oldest = cell;
    }
    running = true;
    for (; oldest; oldest = oldest->next) send_finalize(oldest->item);
    running = false;
}

static void destroy(void *instance) {
    if (needs_main_thread(instance) && !on_main_thread())
        push(&deferred, instance);
    else
        send_finalize(instance);
}

static bool has_finalize(Class cls) {
    return class_getMethodImplementation(cls, @selector(finalize)) != empty_finalize && class_respondsToSelector(cls, @selector(finalize));
}

id __wrap_class_createInstance(Class cls, size_t extra_bytes) {
    size_t size;
    if (!cls || __builtin_add_overflow(class_getInstanceSize(cls), extra_bytes, &size)) return nil;
    finalize_deferred();
    id object = tansu_alloc_instance(size, has_finalize(cls) ? destroy : NULL);
    if (object) object->class_pointer = cls;
    return object;
}

id objc_allocate_object(Class cls, int extra_bytes) { return extra_bytes < 0 ? nil : __wrap_class_createInstance(cls, extra_bytes); }

/* Weak references are plain values, so copies of them are cleared too. */
id __wrap_object_copy(id object, size_t extra_bytes) {
    id copy = __wrap_class_createInstance(object_getClass(object), extra_bytes);
    return copy ? memcpy(copy, object, class_getInstanceSize(object_getClass(object)) + extra_bytes) : nil;
}

/* A collected object is finalized now, and its memory stays for as long as anything points to it. */
id __wrap_object_dispose(id object) {
    if (!GC_is_heap_ptr(object)) return is_static(object) ? nil : object_dispose(object);
    if (tansu_begin_destruction(object) && has_finalize(object_getClass(object))) destroy(object);
    return nil;
}
