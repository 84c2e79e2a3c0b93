/* The calls that ask for a collection, or keep an object from one. */
#include "private.h"

#include <limits.h>

enum {
    KIND_MASK = 3,
    /* A finalize method may make a new object like its own every time. */
    MOST_EXHAUSTIVE_ROUNDS = 32
};

static _Atomic size_t threshold;

/* A fixed default would make an event loop's cost grow with the square of its heap. */
static bool is_needed(void) {
    size_t allocated = GC_get_bytes_since_gc(), chosen = threshold;
    return allocated >= (chosen ? chosen : (1 << 20) + GC_get_heap_size() / 8);
}

void objc_collect(unsigned long options) {
    bool wanted = !(options & OBJC_COLLECT_IF_NEEDED) || is_needed();
    int rounds = wanted && (options & KIND_MASK) == OBJC_EXHAUSTIVE_COLLECTION ? MOST_EXHAUSTIVE_ROUNDS : 1;
    size_t before;
    do {
        before = finalized_by_this_thread();
        if (wanted) GC_gcollect();
        GC_invoke_finalizers();
        finalize_deferred();
    } while (--rounds > 0 && finalized_by_this_thread() != before);
}

void objc_collect_if_needed(unsigned long options) { objc_collect(options | OBJC_COLLECT_IF_NEEDED); }

BOOL objc_collectingEnabled(void) { return YES; }

void objc_setCollectionThreshold(size_t bytes) { threshold = bytes; }

void objc_setCollectionRatio(size_t ratio) { GC_set_full_freq(ratio < INT_MAX ? (int)ratio : INT_MAX); }

void objc_startCollectorThread(void) { GC_start_mark_threads(); }

/* Callers do not expect a failure, and going on would free the object under them. */
void *objc_hold(const void *object) {
    if (!tansu_pin(object)) GC_abort_on_oom();
    return (void *)object;
}

void objc_release_hold(const void *object) { tansu_unpin(object); }
