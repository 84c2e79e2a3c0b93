/* What the C half of the library shares with the Go half. C does only what Go cannot: paths too
   short for a call into Go, signal handlers, calls that may unwind, varargs, exported variables. */
#ifndef TANSU_SHIM_H
#define TANSU_SHIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These mirror Go's types and constants. layout.go checks that they agree. */

enum {
    TANSU_GRANULE = 16,
    TANSU_UNIT_SHIFT = 12,
    TANSU_EVEN_CLASSES_END = 256,
    TANSU_MAX_SMALL = 32768,
    TANSU_CLASSES = 73,
    TANSU_KINDS = 128,
    TANSU_SPILL_AFTER = 65536,
    TANSU_CONTINUATION = 1,
    TANSU_INVERSE_SHIFT = 40,
    TANSU_DEBUG_HEADER = 32,
    TANSU_GENERATION_SHIFT = 36,
};

enum tansu_kind {
    TANSU_POINTER_FREE,
    TANSU_NORMAL,
    TANSU_UNCOLLECTABLE,
    TANSU_POINTER_FREE_UNCOLLECTABLE,
    TANSU_TYPED,
    TANSU_TYPED_ARRAY,
    TANSU_MOVABLE,
    TANSU_MOVABLE_DATA,
    TANSU_INSTANCE,
};

enum tansu_stop { TANSU_RUNNING, TANSU_ASKED, TANSU_PARKED };

struct tansu_class {
    size_t size, inverse, end, starts;
    uint32_t units, slots;
};

struct tansu_lock {
    uint32_t state;
    const void *holder;
    long depth;
    char padding[104];
};

struct tansu_view {
    struct tansu_lock lock;
    uintptr_t base;
    size_t size;
    const uint8_t *states;
    const struct tansu_unit *units;
    size_t padding;
    uintptr_t freed_mark;
    bool verify;
    uint8_t class_of[TANSU_MAX_SMALL / TANSU_GRANULE + 2];
    struct tansu_class classes[256];
};

struct tansu_unit {
    uint8_t size_class, kind, flags, rescans;
    uint32_t length, next, watched;
};

struct tansu_bin {
    void **list;
    char *cursor, *limit;
    uint32_t slot_size, freed;
};

struct tansu_cache {
    struct tansu_bin common[TANSU_NORMAL + 1][TANSU_CLASSES];
    struct tansu_bin *by_kind[TANSU_KINDS];
};

struct tansu_thread {
    uint32_t stop, signalled, busy, deferred;
    void *context;
    size_t destroying;
    struct tansu_cache cache;
};

enum tansu_errand_state { TANSU_NO_ERRAND, TANSU_ERRAND_SENT, TANSU_ERRAND_TAKEN };

struct tansu_errand {
    uint32_t state;
    long call, arguments[6], sp, pc;
    int64_t waiting_since;
    void *stack_top, *can_resume;
};

struct tansu_layout_record {
    size_t size;
    uintptr_t tag;
    uint8_t kind;
};

#define TANSU_DYING (1ull << 63)

struct tansu_trailer {
    uintptr_t order, destructor;
};

struct tansu_due {
    void *first;
    size_t listed;
};

struct tansu_weak_entry {
    void *target;
    uint32_t generation, next;
};

struct tansu_frame {
    uintptr_t address, place;
};

struct tansu_barrier {
    uintptr_t base;
    size_t size;
    uint8_t *clean;
};

struct tansu_launch {
    void *(*start)(void *);
    void *value;
};

struct tansu_action {
    void *handler;
    uint64_t flags;
    void *restorer;
    uint64_t mask;
};

struct tansu_signalling {
    uint32_t world;
    void *handlers[2];
    struct tansu_action displaced;
};

/* The library's only thread-local variable. Go code takes it for the running goroutine. */
struct tansu_local {
    uintptr_t goroutine[5]; /* all zero, so that no stack check fails */
    uintptr_t entry_sp;     /* where the call into Go saved the registers */
    struct tansu_thread *thread;
    bool unrecorded; /* the thread should be known, but there was no memory for its record */
    bool helper;     /* the thread is the collector's own */
    bool exited;     /* it is past its last key destructor */
    bool sampled;    /* the object just allocated is a sample for the profile */
    uint8_t frees;   /* calls of free before it was known */
    /* While the thread runs destructors, the first serial number given out since it began. Otherwise 0. */
    uintptr_t destroying_since;
    /* The innermost frame that is running finalizers, how deep it is, and the calls passed over since. */
    uintptr_t finalizing_frame;
    uint32_t finalizing_depth, finalizing_skips;
};

/* GC_timeval_s, for Go. */
struct tansu_timeval {
    unsigned long ms, nanos;
};

/* Facts that only C can find out. */

struct tansu_process {
    uintptr_t program_headers;
    long header_count;
    uintptr_t libraries, own_data[4];
    const char *single_threaded;
    uintptr_t find_fake_frame;
};

struct tansu_thread_facts {
    uintptr_t handle, stack_start, stack_end, static_tls_size, fake_stack;
    bool stack_grows;
    int clock;
};

#pragma GCC visibility push(hidden)

/* Go calls these through sys.CFunc. */
void tansu_set_up_process(struct tansu_process *process);
void tansu_describe_thread(struct tansu_thread_facts *facts);
void tansu_expect_exit(void);
int tansu_start_helper(void *marker);
int tansu_can_resume(long call, const long *arguments);
void tansu_handle_stop_signal(int signal, void *info, void *context);
void tansu_return_from_signal(void);
void tansu_abort(const char *message);
void tansu_default_abort(const char *message);
void tansu_default_warn(char *format, uintptr_t argument);
int tansu_never_stop(void);
int tansu_finalize_by_closure(void *object);
int tansu_has_vectors(void);
char *tansu_getenv(const char *name);
void tansu_collect_at_exit(void);
void tansu_expect_process_exit(void);

/* For a debugger. */
void tansu_snapshot_of_copy(void *request);
void tansu_system_call(void);

extern const char tansu_version_text[];
extern uint32_t tansu_resumes;
extern struct tansu_signalling tansu_own_signalling, *tansu_signalling;
extern struct tansu_barrier tansu_barrier;
extern struct tansu_errand tansu_errand;
extern int tansu_finalizers_due;
extern int tansu_finalized_kind; /* 0 until GC_init_finalized_malloc */
extern struct tansu_due tansu_dying;
extern const char *tansu_weak_entries;

/* For libtansu-malloc.so. Requests below the limit may take the quick path. It is 0 for a report. */
extern bool tansu_serves_malloc, tansu_pointers_left;
extern size_t tansu_quick_limit;

extern int tansu_output_fd, tansu_error_fd, tansu_log_fd;
extern bool tansu_log_collections, tansu_loop_on_abort;

enum { TANSU_FREE_LISTS = 129 };
extern void *tansu_free_lists[TANSU_POINTER_FREE_UNCOLLECTABLE + 1][TANSU_FREE_LISTS];

#pragma GCC visibility pop

#endif
