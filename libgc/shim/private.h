/* What the shim's files share. */
#ifndef TANSU_PRIVATE_H
#define TANSU_PRIVATE_H

#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <gc/javaxfc.h>
#include <tansu.h>

#include <sys/single_threaded.h>

#include "shim.h"

#define likely(condition) __builtin_expect(!!(condition), 1)

/* A thread can be stopped between any two instructions, so some stores must stay in order. */
#define keep_order() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Boehm exports these without declaring them. */
void GC_noop1(GC_word word);
extern GC_abort_func GC_on_abort;
void GC_err_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

#pragma GCC visibility push(hidden)

extern __thread struct tansu_local tansu_local __attribute__((tls_model("initial-exec")));

/* Go's collector, which begins with the lock and the view. The build gives it this name. */
extern struct tansu_view tansu_view;

/* An atomic operation costs more than an allocation. Returns the sum. */
static inline uintptr_t add_to(uintptr_t *shared, uintptr_t amount) {
    return __libc_single_threaded ? *shared += amount : __atomic_add_fetch(shared, amount, __ATOMIC_RELAXED);
}

static inline bool holds_lock(void) { return tansu_view.lock.holder == &tansu_local; }

/* The manual write barrier. The table covers nothing unless the client chose it. */
static inline void note_write(const void *place) {
    keep_order();
    uintptr_t offset = (uintptr_t)place - tansu_barrier.base;
    if (offset < tansu_barrier.size) tansu_barrier.clean[offset >> TANSU_UNIT_SHIFT] = 0;
    keep_order();
}

struct request {
    size_t size, alignment;
    int kind;
    bool unpadded, ignore_off_page;
};

/* Like every allocation, this may run finalizers and the out-of-memory hook, which may unwind. */
void *tansu_allocate_slowly(struct request request);
void *tansu_refill(size_t size, int kind, bool ignore_off_page);

/* Records where an object was allocated, for a profile or a report of leaks. */
void tansu_note_site(void *object, size_t size);

void tansu_call_on_stack(void (*function)(void *), void *stack_top, void *argument);

/* Runs the destructors that are due, unless this thread cannot now. Returns how many ran. */
int tansu_run_destructors(void);

/* Runs the finalizers that are due, or tells the client to. Returns whether any ran. */
bool tansu_attend_to_finalizers(void);

/* These are Go's. */
void *tansu_allocate(size_t size, size_t alignment, int kind, bool unpadded, bool ignore_off_page);
void tansu_allocate_list(size_t size, int kind, void **list);
void tansu_free(void *object);
size_t tansu_size_to_resize(void *object, int *kind);
bool tansu_resize(void *object, size_t size);
void *tansu_base(void *pointer);
int tansu_collect(GC_stop_func stop, bool release);
void tansu_compact_now(void);
void tansu_idle_now(void);
void *tansu_refuse_null_layout(void);
int tansu_collect_a_little(void);
bool tansu_next_finalizer(void **object, GC_finalization_proc *finalizer, void **data);
bool tansu_queue_all_finalizers(void);
void *tansu_annotate(void *base, size_t size, const char *file, int line);
bool tansu_annotation(void *body, size_t *size, int *kind);
struct tansu_launch *tansu_new_launch(void *(*start)(void *), void *argument, bool joinable);
void tansu_launched(struct tansu_launch *launch, bool created, pthread_t thread);
void *tansu_thread_started(struct tansu_launch *launch, pthread_t thread);
void tansu_thread_finished(void *result);
bool tansu_thread_exiting(void);
struct tansu_launch *tansu_hold_launch(pthread_t thread);
void tansu_release_launch(struct tansu_launch *launch, bool joined_or_detached);
void *tansu_swap_blocked(void *sp);
void **tansu_parking_place(tansu_fiber *fiber);
void tansu_notice_context(void *stack, size_t size);
bool tansu_is_same_object(void *pointer, void *other);
bool tansu_is_valid_displacement(void *pointer);
bool tansu_is_visible(void *place);
void tansu_fail_same_object(void *pointer, void *other);
void tansu_fail_displacement(void *pointer);
void tansu_fail_visible(void *place);
void tansu_write(int fd, const char *text);
void tansu_help(void *marker);
void tansu_run_errand(void *thread);
void *tansu_borrow(size_t size);
void tansu_give_back(void *memory, size_t size);
void tansu_adopt_thread(void);
int tansu_snapshot_to(int fd);
int tansu_serve_debugger(void *request);
void tansu_process_exiting(void);
bool tansu_note_known_site(void *object, size_t size, void **innermost_place);
void tansu_note_new_site(void *object, size_t size, const struct tansu_frame *frames, size_t count);
bool tansu_add_weak_table(void *object);
void tansu_before_fork(void);
void tansu_after_fork(void);

#pragma GCC visibility pop

#endif
