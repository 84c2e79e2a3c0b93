/* Calls to the client's functions that may unwind, which no Go frame may be beneath. */
#include "private.h"

#include <string.h>

int tansu_finalizers_due;

static int run_finalizers(void) {
    int count = 0;
    void *object, *data;
    for (GC_finalization_proc finalizer; tansu_next_finalizer(&object, &finalizer, &data); count++)
        finalizer(object, data);
    return count;
}

int GC_invoke_finalizers(void) {
    int count = run_finalizers();
    return count + tansu_run_destructors();
}

/* A finalizer that allocates should not run the next one inside itself. But one that left by
   longjmp looks the same, so a deeper call is passed over only so often: twice as often at each depth. */
static bool finalize_unless_nested(void) {
    struct tansu_local *local = &tansu_local;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0), outer_frame = local->finalizing_frame;
    uint32_t depth = frame < outer_frame ? local->finalizing_depth : 0;
    if (depth > 0 && (++local->finalizing_skips >> depth) == 0) return false;
    local->finalizing_frame = frame;
    local->finalizing_depth = depth + 1;
    local->finalizing_skips = 0;
    int count = run_finalizers();
    local->finalizing_frame = outer_frame;
    local->finalizing_depth = depth;
    return count > 0;
}

bool tansu_attend_to_finalizers(void) {
    if (likely(!__atomic_load_n(&tansu_finalizers_due, __ATOMIC_RELAXED)) || holds_lock()) return false;
    if (!GC_finalize_on_demand) return finalize_unless_nested();
    GC_finalizer_notifier_proc notify = GC_finalizer_notifier;
    if (notify && __atomic_exchange_n(&tansu_finalizers_due, 0, __ATOMIC_RELAXED)) notify();
    return false;
}

void GC_finalize_all(void) {
    do GC_invoke_finalizers();
    while (tansu_queue_all_finalizers());
}

static int then_finalize(int result) {
    tansu_attend_to_finalizers();
    if (!GC_finalize_on_demand) tansu_run_destructors();
    return result;
}

int GC_try_to_collect(GC_stop_func stop) { return then_finalize(tansu_collect(stop, GC_get_force_unmap_on_gcollect())); }
void GC_gcollect(void) { GC_try_to_collect(GC_get_stop_func()); }
void GC_gcollect_and_unmap(void) { then_finalize(tansu_collect(NULL, true)); }
int GC_collect_a_little(void) { return then_finalize(tansu_collect_a_little()); }

void tansu_compact(void) {
    tansu_compact_now();
    then_finalize(0);
}

void tansu_idle(void) {
    tansu_idle_now();
    then_finalize(0);
}

void *GC_call_with_stack_base(GC_stack_base_func function, void *data) {
    struct GC_stack_base base = {&base};
    void *result = function(&base, data);
    GC_reachable_here(&base);
    return result;
}

/* Calls a function with the address from which this stack, and the registers saved on it, must be scanned meanwhile. */
static __attribute__((noinline)) void *with_saved_registers(void *(*function)(void *sp, void *data), void *data) {
    void *sp;
    __builtin_unwind_init();
    __asm__ volatile("mov %%rsp, %0" : "=r"(sp) : "r"(data) : "memory");
    void *result = function(sp, data);
    keep_order(); /* which rules out a tail call */
    return result;
}

struct call {
    GC_fn_type function;
    void *data;
};

static void *call_while_blocked_at(void *sp, void *data) {
    struct call *call = data;
    void *before = tansu_swap_blocked(sp);
    /* Stored where it is scanned, since the thread may now wait for a collection to end. */
    call->data = call->function(call->data);
    tansu_swap_blocked(before);
    return call->data;
}

void *GC_do_blocking(GC_fn_type function, void *data) {
    return with_saved_registers(call_while_blocked_at, &(struct call){function, data});
}

void *GC_call_with_gc_active(GC_fn_type function, void *data) {
    return call_while_blocked_at(NULL, &(struct call){function, data});
}

struct parking {
    void **place;
    void (*switch_away)(void *);
    void *argument;
};

static void *park_at(void *sp, void *data) {
    struct parking *parking = data;
    void *before = *parking->place;
    *parking->place = sp;
    parking->switch_away(parking->argument);
    *parking->place = before;
    return NULL;
}

void tansu_park_fiber(tansu_fiber *fiber, void (*switch_away)(void *), void *argument) {
    void *unused = NULL, **place = tansu_parking_place(fiber);
    with_saved_registers(park_at, &(struct parking){place ? place : &unused, switch_away, argument});
}

void *GC_clear_stack(void *argument) {
    char below[4096];
    explicit_bzero(below, sizeof below);
    return argument;
}
