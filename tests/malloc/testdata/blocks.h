/* What the programs of this folder share. They know no collector, so they learn a block's fate as
 * any program would: by leaking until malloc hands its memory out again. */
#ifndef BLOCKS_H
#define BLOCKS_H

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "check.h"

enum { BATCH = 64, MOST = BATCH * 7 / 8, PAGE = 4096, KEPT_BYTE = 0xa5, LEAKED_BYTE = 0x5a };

/* Each fills its size class exactly, so that an address just past the end is at its riskiest. */
static const size_t block_sizes[] = {32, 96, 1024, 10 * PAGE};

static inline size_t size_in_batch(size_t index) {
  return block_sizes[index % 16 == 15 ? 3 : index % 3];
}

/* Kept blocks lie among dropped ones. Once those have been reused, a lost one would have been too. */
struct batch {
  hidden_pointer kept[BATCH], dropped[BATCH];
};

/* Stores the only pointer to a block. */
typedef void keeper(size_t index, char *block);

static inline char *filled(size_t size, int byte) {
  char *block = (char *)malloc(size);
  CHECK(block != NULL);
  return (char *)memset(block, byte, size);
}

static inline void check_filled(const void *block, size_t size, int byte) {
  for (size_t i = 0; i < size; i++)
    CHECK_EQ(((const unsigned char *)block)[i], byte);
}

/* A dropped block has a spacer on each side, since a pointer may keep its block's neighbour too.
 * All three are held until the end, or a kept block could take their place. */
static NOINLINE UNUSED void fill_batch(struct batch *batch, keeper *keep) {
  char *volatile held[BATCH][3];
  for (size_t i = 0; i < BATCH; i++) {
    char *block = filled(size_in_batch(i), KEPT_BYTE);
    batch->kept[i] = hide(block);
    keep(i, block);
    for (size_t j = 0; j < COUNT_OF(held[i]); j++)
      held[i][j] = filled(size_in_batch(i), LEAKED_BYTE);
    batch->dropped[i] = hide(held[i][1]);
  }
}

static NOINLINE UNUSED struct batch place_blocks(keeper *keep) {
  struct batch batch;
  fill_batch(&batch, keep);
  clear_stack();
  return batch;
}

/* Sets a bit for each of the blocks that a new one overlaps. It reveals none of their addresses. */
static inline uint64_t overlapped(const hidden_pointer *blocks, hidden_pointer fresh, size_t size) {
  uint64_t bits = 0;
  for (size_t i = 0; i < BATCH; i++)
    bits |= (uint64_t)(fresh - blocks[i] < size || blocks[i] - fresh < size_in_batch(i)) << i;
  return bits;
}

/* Leaks about 1 MB in the sizes of a batch, and returns which of the blocks that reused. It drops
 * them only at the end, or frequent collections would offer the same few places again and again. */
static NOINLINE UNUSED uint64_t leak_over(const hidden_pointer *blocks) {
  enum { COUNT = 16 * BATCH };
  char **held = (char **)calloc(COUNT, sizeof *held);
  uint64_t reused = 0;
  for (size_t i = 0; i < COUNT; i++) {
    size_t size = i < 5 * BATCH ? size_in_batch(i) : block_sizes[i % 2];
    held[i] = filled(size, LEAKED_BYTE);
    reused |= overlapped(blocks, hide(held[i]), size);
  }
  free(held);
  return reused;
}

static NOINLINE UNUSED void leak_until_reused(const hidden_pointer *blocks, int count) {
  uint64_t reused = 0;
  for (size_t round = 0; __builtin_popcountll(reused) < count; round++) {
    if (round == 400)
      FAIL("too few dropped blocks were reused: %#lx has a bit for each", reused);
    reused |= leak_over(blocks);
  }
}

static NOINLINE UNUSED void check_intact(const struct batch *batch) {
  for (size_t i = 0; i < BATCH; i++)
    check_filled(reveal(batch->kept[i]), size_in_batch(i), KEPT_BYTE);
}

/* Giving up on reclaiming is no way to pass. */
static inline void check_survival(const struct batch *batch) {
  leak_until_reused(batch->dropped, MOST);
  check_intact(batch);
}

static inline void check_keeps(keeper *keep) {
  struct batch batch = place_blocks(keep);
  check_survival(&batch);
}

static inline void keep_nowhere(size_t index, char *block) {
  (void)index;
  (void)block;
}

static __thread char *volatile *chosen_slots;

static inline void keep_in_chosen_slot(size_t index, char *block) {
  chosen_slots[index] = block;
}

/* Makes blocks that only slots[0] to slots[BATCH - 1] point to. */
static inline struct batch place_in(char *volatile *slots) {
  chosen_slots = slots;
  struct batch batch = place_blocks(keep_in_chosen_slot);
  chosen_slots = NULL;
  return batch;
}

/* Leaks until a collection has reclaimed something. Other threads may take most of that. */
static NOINLINE UNUSED void await_collection(void) {
  char *volatile slots[BATCH];
  struct batch batch = place_in(slots);
  leak_until_reused(batch.dropped, BATCH / 8);
  KEEP_ALIVE(slots);
}

/* Keeps blocks in this frame alone while `meanwhile` runs. */
static NOINLINE UNUSED void hold_during(void (*meanwhile)(void)) {
  char *volatile slots[BATCH];
  struct batch batch = place_in(slots);
  meanwhile();
  check_intact(&batch);
  KEEP_ALIVE(slots);
}

static inline void hold_and_collect(void) {
  hold_during(await_collection);
}

/* Threads. */

static inline void wait_for(sem_t *semaphore) {
  CHECK_EQ(TEMP_FAILURE_RETRY(sem_wait(semaphore)), 0);
}

static inline void *call_body(void *body) {
  ((void (*)(void))body)();
  return NULL;
}

static inline pthread_t start_thread(void (*body)(void)) {
  pthread_t thread;
  CHECK_EQ(pthread_create(&thread, NULL, call_body, (void *)body), 0);
  return thread;
}

static inline void join_thread(pthread_t thread) {
  CHECK_EQ(pthread_join(thread, NULL), 0);
}

static sem_t paused, resumed, finished;

__attribute__((constructor)) static void prepare_semaphores(void) {
  sem_init(&paused, 0, 0);
  sem_init(&resumed, 0, 0);
  sem_init(&finished, 0, 0);
}

static inline void pause_thread(void) {
  sem_post(&paused);
  wait_for(&resumed);
}

/* The body of a thread of any origin: it holds blocks while another collects, then collects itself. */
static inline void act_as_guest(void) {
  hold_during(pause_thread);
  hold_and_collect();
  sem_post(&finished);
}

static inline void host_guest(void) {
  wait_for(&paused);
  await_collection();
  sem_post(&resumed);
  wait_for(&finished);
}

/* The process. */

#ifndef __cplusplus
#include "support/process.h"

static inline size_t peak_resident_bytes(void) {
  return status_field("VmHWM:") * KIB;
}
#endif

/* Ends a case that this machine cannot run. */
__attribute__((noreturn)) static inline void skip_for(const char *reason) {
  printf("skipped: %s\n", reason);
  exit(0);
}

#endif
