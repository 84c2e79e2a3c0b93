/* Calls that do little but take the lock. Every read of a disappearing link is one, so the case without contention stays out of Go. */
#include "private.h"

enum { UNLOCKED, LOCKED };

static inline void take_lock(struct tansu_lock *lock) {
    if (__libc_single_threaded ? lock->state == UNLOCKED && (lock->state = LOCKED) : __sync_bool_compare_and_swap(&lock->state, UNLOCKED, LOCKED))
        lock->holder = &tansu_local, lock->depth = 1;
    else
        GC_alloc_lock();
}

static inline void release_lock(struct tansu_lock *lock) {
    if (lock->depth == 1 && __atomic_load_n(&lock->state, __ATOMIC_RELAXED) == LOCKED) {
        lock->holder = NULL, lock->depth = 0;
        __atomic_store_n(&lock->state, UNLOCKED, __ATOMIC_RELEASE);
    } else {
        GC_alloc_unlock();
    }
}

void *GC_call_with_alloc_lock(GC_fn_type function, void *data) {
    take_lock(&tansu_view.lock);
    void *result = function(data);
    release_lock(&tansu_view.lock);
    return result;
}

/* The lock lets another thread's collection end first. */
static inline void add_to_disabled(int change) {
    bool shared = !__libc_single_threaded;
    if (shared) take_lock(&tansu_view.lock);
    GC_dont_gc += change;
    if (shared) release_lock(&tansu_view.lock);
}

void GC_disable(void) { add_to_disabled(1); }
void GC_enable(void) { add_to_disabled(-1); }
