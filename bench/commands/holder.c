/* Holds a heap for the tansu command to look at: half in a cache of small trees, and half in one list.
   It prints the address of the list's far end. Then, for each byte that it reads, it adds a hundredth to
   the cache and prints its longest stall since the byte before, in milliseconds. Usage: holder OBJECTS */
#include "../workloads/bench.h"
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { record_depth = 3, record_objects = (2 << record_depth) - 1 };

tree **cache, *history;
static long cached;

static void fill_cache(long objects) {
    long records = cached + objects / record_objects;
    cache = GC_REALLOC(cache, records * sizeof *cache);
    for (; cached < records; cached++) cache[cached] = grow(record_depth);
}

static double longest_stall_until_input(void) {
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    double longest = 0, before = now_ms();
    for (int ready = 0; ready <= 0;) {
        ready = poll(&input, 1, 1);
        double after = now_ms();
        if (after - before > longest) longest = after - before;
        before = after;
    }
    return longest;
}

/* Not inlined, so that main's frame holds no pointer to the far end. */
__attribute__((noinline)) static void start_history(void) {
    history = grow(0);
    printf("%p", (void *)history);
}

int main(int argc, char **argv) {
    start_collector();
    prctl(PR_SET_PTRACER, getppid()); /* Yama would keep a sibling out. */
    setlinebuf(stdout);
    long objects = argument(argc, argv, 1, 20000);
    start_history();
    for (long i = 1; i < objects / 2; i++) {
        tree *entry = grow(0);
        entry->left = history;
        history = entry;
    }
    fill_cache(objects / 2);
    puts(""); /* The line ends only now, to say that the heap is ready. */
    for (char request;;) {
        double stall = longest_stall_until_input();
        if (read(STDIN_FILENO, &request, 1) != 1) return 0;
        fill_cache(objects / 100);
        printf("%.2f\n", stall);
    }
}
