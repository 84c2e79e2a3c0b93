/* Allocates and frees blocks of mixed sizes, and prints a checksum that no allocator may change.
   Usage: loop [THREADS [CROSS [STEPS]]]. With CROSS 1, each block is freed by the next thread. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { held_each = 1000, inbox_slots = 1 << 14, batch = 250, max_threads = 256 };

/* The inbox is a ring. Only the previous thread writes `sent`, and only its owner `freed`. */
static struct worker {
    pthread_t id;
    uint64_t sum;
    _Alignas(64) atomic_long sent;
    _Alignas(64) atomic_long freed;
    unsigned char *inbox[inbox_slots];
} workers[max_threads];

static long threads, steps_each;

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 32;
}

/* Most blocks are small, one in 8 has up to 1 KB, and one in 1,024 up to 64 KB. */
static unsigned char *new_block(uint64_t *random, long step) {
    size_t size = 8 + (next_random(random) & (step % 8 ? 127 : step % 1024 ? 1023 : 65535));
    unsigned char *block = malloc(size);
    if (!block) abort();
    block[0] = block[size - 1] = size;
    return block;
}

static unsigned consume(unsigned char *block) {
    unsigned first = block ? block[0] : 0;
    free(block);
    return first;
}

static void *free_own(void *argument) {
    struct worker *self = argument;
    uint64_t random = self - workers, sum = 0;
    unsigned char *held[held_each] = {0};
    for (long step = 0; step < steps_each; step++) {
        unsigned char **slot = &held[next_random(&random) % held_each];
        sum += consume(*slot);
        *slot = new_block(&random, step);
    }
    for (int i = 0; i < held_each; i++) sum += consume(held[i]);
    self->sum = sum;
    return NULL;
}

static void *free_others(void *argument) {
    struct worker *self = argument, *next = &workers[(self - workers + 1) % threads];
    uint64_t random = self - workers, sum = 0;
    for (long sent = 0, freed = 0; sent < steps_each || freed < steps_each;) {
        long arrived = self->sent;
        bool may_send = sent < steps_each && sent + batch - next->freed <= inbox_slots;
        if (!may_send && arrived == freed) sched_yield();
        for (; freed < arrived; freed++) sum += consume(self->inbox[freed % inbox_slots]);
        self->freed = freed;
        for (int i = 0; may_send && i < batch && sent < steps_each; i++, sent++)
            next->inbox[sent % inbox_slots] = new_block(&random, sent);
        next->sent = sent;
    }
    self->sum = sum;
    return NULL;
}

int main(int argc, char **argv) {
    threads = argc > 1 ? atol(argv[1]) : 1;
    bool cross = argc > 2 && atol(argv[2]);
    if (threads < 1 || threads > max_threads) {
        fprintf(stderr, "usage: loop [THREADS [CROSS [STEPS]]], with 1 to %d threads\n", max_threads);
        return 2;
    }
    steps_each = (argc > 3 ? atol(argv[3]) : 30000000) / threads;

    /* The main thread is worker 0, since an allocator may have a faster path for a lone thread. */
    void *(*work)(void *) = cross ? free_others : free_own;
    for (long i = 1; i < threads; i++)
        if (pthread_create(&workers[i].id, NULL, work, &workers[i]) != 0) abort();
    work(&workers[0]);
    uint64_t sum = workers[0].sum;
    for (long i = 1; i < threads; i++) {
        pthread_join(workers[i].id, NULL);
        sum += workers[i].sum;
    }
    printf("%llu\n", (unsigned long long)sum);
}
