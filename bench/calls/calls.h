/* Times calls: `PROGRAM --list` names the cases, and `PROGRAM NAME` prints nanoseconds per operation. */
#include "../workloads/bench.h"

enum { KB = 1 << 10, MB = 1 << 20 };

typedef struct call {
    const char *name;
    void (*repeat)(long times, size_t size);
    size_t size;
    int threads;                  /* that share the operations, and 0 for the main thread alone */
    void (*prepare)(size_t size); /* not timed */
} call;

/* Keeps the compiler from dropping a result. */
static inline void use(const void *result) { __asm__ volatile("" : : "r"(result) : "memory"); }

/* Writes to each page, since memory that is never touched would cost nothing. */
static inline void *touch(void *object, size_t size) {
    for (size_t i = 0; i < size; i += 4 * KB) ((volatile char *)object)[i] = 0;
    return object;
}

/* Defines a call's repeat, whose statements see size and the count i. */
#define REPEAT(name, ...)                                 \
    static void name(long times, size_t size) {           \
        (void)size;                                       \
        for (long i = 0; i < times; i++) { __VA_ARGS__; } \
    }

/* Defines an operation on each of some objects in turn, which make_objects has made. */
enum { object_count = 4096 };
static void *objects[object_count];
#define REPEAT_ON_OBJECTS(name, ...) REPEAT(name, long slot = i % object_count; __VA_ARGS__)

static inline void make_objects(size_t size) {
    for (int i = 0; i < object_count; i++) objects[i] = GC_MALLOC(size);
}

static inline void ignore_death(void *object, void *data) {
    (void)object;
    (void)data;
}

static const call *timed;
static double start_ms, deadline_ms;
static pthread_barrier_t all_started;

/* Returns how many operations it did. Batches grow until reading the clock costs nothing. */
static long repeat_until_deadline(void) {
    long done = 0, batch = 1;
    for (double before = now_ms(), after; done == 0 || before < deadline_ms; before = after) {
        timed->repeat(batch, timed->size);
        done += batch;
        after = now_ms();
        if (after - before < 0.5) batch *= 2;
    }
    return done;
}

static void start_clock(double length_ms) {
    start_ms = now_ms();
    deadline_ms = start_ms + length_ms;
}

static void *take_part(void *number) {
    pthread_barrier_wait(&all_started);
    if ((long)number == 1) start_clock(80);
    pthread_barrier_wait(&all_started);
    return (void *)repeat_until_deadline();
}

/* With several threads, this is the wall time over the operations of them all. */
static double nanoseconds_each(const call *c) {
    timed = c;
    if (c->prepare) c->prepare(c->size);
    start_clock(20);
    repeat_until_deadline();
    long threads = c->threads ? c->threads : 1;
    pthread_barrier_init(&all_started, NULL, threads);
    long done = c->threads ? sum_over_threads(threads, take_part) : (long)take_part((void *)1);
    return (now_ms() - start_ms) * 1e6 / done;
}

/* The calls end with one that has no name. */
static int time_calls(int argc, char **argv, const call *calls) {
    int list = argc == 2 && strcmp(argv[1], "--list") == 0;
    for (const call *c = calls; argc == 2 && c->name; c++) {
        if (list) {
            puts(c->name);
        } else if (strcmp(argv[1], c->name) == 0) {
            start_collector();
            printf("%.2f\n", nanoseconds_each(c));
            return 0;
        }
    }
    if (!list) fprintf(stderr, "usage: %s NAME | --list\n", argv[0]);
    return list ? 0 : 2;
}
