/* How much memory goes back. Each scenario prints one line. Usage: memory sparse|idle|movable|limited */
#include "../workloads/bench.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tansu.h>
#include <unistd.h>

/* Boehm lacks these, and gets ordinary objects instead. */
#pragma weak tansu_define_layout
#pragma weak tansu_alloc_movable
#pragma weak tansu_compact

enum { mb = 1 << 20, objects_in_a_gb = (1 << 30) / 64, chain_count = 1024 };

typedef struct object {
    struct object *next;
    long number, filler[6];
} object;

static object *volatile chains[chain_count];

static long status_mb(pid_t process, const char *field) {
    char text[4096] = "";
    snprintf(text, sizeof text, "/proc/%d/status", process);
    FILE *status = fopen(text, "r");
    text[fread(text, 1, sizeof text - 1, status)] = '\0';
    fclose(status);
    return atol(strstr(text, field) + strlen(field)) / 1024;
}

static long resident_mb(void) { return status_mb(getpid(), "VmRSS:"); }

/* Each chain has objects that were allocated one after another. */
static __attribute__((noinline)) void build_chain(long chain, long length, tansu_layout layout) {
    chains[chain] = NULL;
    for (long i = 0; i < length; i++) {
        object *o = layout ? tansu_alloc_movable(layout) : GC_MALLOC(sizeof *o);
        if (!o) {
            puts("ran out of memory");
            exit(0);
        }
        *o = (object){chains[chain], i, {0}};
        chains[chain] = o;
    }
}

static void build(long objects, tansu_layout layout) {
    for (long chain = 0; chain < chain_count; chain++) build_chain(chain, objects / chain_count, layout);
}

/* Leaves one object in every so many, counted across the chains, and returns how many are left. */
static __attribute__((noinline)) long thin(long step) {
    long seen = 0;
    for (long chain = 0; chain < chain_count; chain++) {
        for (object *volatile *link = &chains[chain]; *link;) {
            if (seen++ % step == 0)
                link = &(*link)->next;
            else
                *link = (*link)->next;
        }
    }
    return (seen + step - 1) / step;
}

static void expect_objects(long count) {
    if (thin(1) != count) abort();
}

static void sparse(void) {
    build(objects_in_a_gb, NULL);
    long left = thin(2000);
    for (int i = 0; i < 3; i++) GC_gcollect();
    long soon = resident_mb();
    /* Busy, lest being idle should be what keeps it small. */
    for (double end = now_ms() + 120e3; now_ms() < end; usleep(100e3))
        for (int i = 0; i < 1000; i++) GC_reachable_here(GC_MALLOC(sizeof(object)));
    expect_objects(left);
    printf("%ld MB, and %ld MB two minutes later\n", soon, resident_mb());
}

/* A child does the looking, since the server must make no call. */
static void idle(void) {
    enum { wait_ms = 20000, small_mb = 100 };
    build(objects_in_a_gb, NULL);
    for (long chain = 0; chain < chain_count; chain++) chains[chain] = NULL;
    if (fork() == 0) {
        double began = now_ms();
        while (now_ms() - began < wait_ms - 1000 && status_mb(getppid(), "VmRSS:") >= small_mb) usleep(100e3);
        if (status_mb(getppid(), "VmRSS:") < small_mb) printf("under %d MB after %.1f s; ", small_mb, (now_ms() - began) / 1000);
        exit(0);
    }
    double began = now_ms();
    int result = poll(NULL, 0, wait_ms);
    double late = now_ms() - began - wait_ms;
    wait(NULL);
    printf("%ld MB at the end; poll %s %.0f ms late\n", resident_mb(), result == 0 ? "ended" : strerror(errno), late);
}

static void movable(void) {
    enum { objects = 8 << 20 };
    build(objects, tansu_define_layout ? tansu_define_layout(sizeof(object), (size_t[]){0}, 1) : NULL);
    long left = thin(8);
    double began = now_ms();
    if (tansu_compact)
        tansu_compact();
    else
        GC_gcollect_and_unmap();
    double took = now_ms() - began;
    expect_objects(left);
    printf("%ld MB for %ld MB of objects, in %.0f ms\n", resident_mb(), left * (long)GC_size(chains[0]) / mb, took);
}

/* The limit is RLIMIT_AS, which needs no privilege. */
static void limited(void) {
    enum { limit_mb = 1000, length = limit_mb / 10 * 6 * (mb / 80) / chain_count };
    GC_set_warn_proc(GC_ignore_warn_proc);
    setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)limit_mb * mb, (rlim_t)limit_mb * mb});
    double began = now_ms();
    for (long i = 0; i < 8 * chain_count; i++) build_chain(i * 37 % chain_count, length, NULL);
    expect_objects((long)length * chain_count);
    printf("finished in %.1f s, with a peak of %ld MB\n", (now_ms() - began) / 1000, status_mb(getpid(), "VmHWM:"));
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"sparse", sparse}, {"idle", idle}, {"movable", movable}, {"limited", limited}};
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            start_collector();
            scenarios[i].run();
            return 0;
        }
    }
    fputs("usage: memory sparse|idle|movable|limited\n", stderr);
    return 2;
}
