/* Threads that use the collector as malloc and free. One block in 64 is freed by whichever thread
   comes next. Usage: freeing [THREADS [STEPS]] */
#include "bench.h"

enum { held_each = 1000, mailboxes = 64 };
static unsigned char *mailbox[mailboxes];
static long steps_each;

static void *work(void *seed) {
    uint64_t random = (uintptr_t)seed;
    unsigned char *held[held_each] = {0};
    long sum = 0;
    for (long step = 0; step < steps_each; step++) {
        unsigned char **slot = &held[next_random(&random) % held_each], *old = *slot;
        size_t size = 16 + next_random(&random) % (step % 8 ? 112 : 1000);
        *slot = step % 2 ? GC_MALLOC(size) : GC_MALLOC_ATOMIC(size);
        (*slot)[8] = size % 100;
        if (!old) continue;
        sum += old[8];
        if (step % 64 == 0) old = __atomic_exchange_n(&mailbox[step / 64 % mailboxes], old, __ATOMIC_ACQ_REL);
        GC_FREE(old);
    }
    return (void *)sum;
}

int main(int argc, char **argv) {
    start_collector();
    long threads = argument(argc, argv, 1, 4);
    steps_each = argument(argc, argv, 2, 24000000) / threads;
    printf("%ld\n", sum_over_threads(threads, work));
}
