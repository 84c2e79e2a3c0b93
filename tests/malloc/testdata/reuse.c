/* Memory that the program frees is used again and goes back, whether or not reclaiming is on. */
#include "blocks.h"

#define AMOUNT (48 * MIB)
#define KEPT_FOR_REUSE (24 * MIB)

/* With STOP_RECLAIMING set, no collection can do free's work. */
__attribute__((constructor)) static void stop_reclaiming(void) {
  if (getenv("STOP_RECLAIMING") == NULL)
    return;
  int ends[2];
  void *block = malloc(1);
  CHECK_EQ(pipe(ends), 0);
  CHECK_EQ(write(ends[1], &block, sizeof block), sizeof block);
}

static void **list;

static void build_list(size_t size, size_t amount) {
  for (size_t i = 0; i < amount / size; i++) {
    void **block = (void **)filled(size, KEPT_BYTE);
    *block = list;
    list = block;
  }
}

static void free_list(void) {
  for (void **next; list != NULL; list = next) {
    next = *list;
    free(list);
  }
}

CASE(a_freed_block_is_reused_at_once) {
  for (size_t size = 8; size < 16 * MIB; size *= 3)
    for (size_t i = 0; i < 20 + 10 * MIB / (size + 100); i++)
      free(filled(size, LEAKED_BYTE));
  CHECK_LT(peak_resident_bytes(), 32 * MIB);
}

CASE(one_size_makes_room_for_another) {
  size_t sizes[] = {120, 1000, 100 * KIB, 250, 5000, 4 * MIB, 500};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    build_list(sizes[i], AMOUNT);
    free_list();
  }
  CHECK_LT(peak_resident_bytes(), AMOUNT * 7 / 4);
}

CASE(a_consumer_makes_room_for_its_producer) {
  for (int i = 0; i < 24; i++) {
    build_list(200, AMOUNT / 8);
    join_thread(start_thread(free_list));
  }
  CHECK_LT(peak_resident_bytes(), AMOUNT * 3 / 4);
}

static void free_and_stay(void) {
  for (;;) {
    pause_thread();
    free_list();
  }
}

CASE(a_waiting_thread_hoards_nothing) {
  start_thread(free_and_stay);
  wait_for(&paused);
  for (int i = 0; i < 24; i++) {
    build_list(200, AMOUNT / 8);
    sem_post(&resumed);
    wait_for(&paused);
  }
  CHECK_LT(peak_resident_bytes(), AMOUNT * 3 / 4);
}

CASE(a_growing_block_leaves_no_trail) {
  char *block = NULL;
  for (size_t size = 0; size < AMOUNT; size += 64 * KIB) {
    block = realloc(block, size + 64 * KIB);
    memset(block + size, KEPT_BYTE, 64 * KIB);
  }
  check_filled(block, AMOUNT, KEPT_BYTE);
  CHECK_LT(peak_resident_bytes(), AMOUNT * 5 / 2);
}

CASE(malloc_trim_gives_memory_back) {
  build_list(200, AMOUNT);
  free_list();
  malloc_trim(0);
  CHECK_LT(resident_bytes(), AMOUNT / 4);
}

CASE(a_huge_block_goes_back_when_freed) {
  free(filled(2 * AMOUNT, KEPT_BYTE));
  CHECK_LT(resident_bytes(), KEPT_FOR_REUSE + 8 * MIB);
}

CASE(small_blocks_go_back_unasked) {
  build_list(200, 2 * AMOUNT);
  free_list();
  for (int waited = 0; resident_bytes() > AMOUNT; waited++) {
    CHECK_LT(waited, 200);
    build_list(200, MIB);
    free_list();
    usleep(100000);
  }
}

CASE(a_large_block_may_be_freed_with_its_guard_page) {
  for (int round = 0; round < 4; round++) {
    char *stack = valloc(MIB);
    memset(stack, KEPT_BYTE, MIB);
    CHECK_EQ(mprotect(stack, PAGE, PROT_NONE), 0);
    free(stack);
  }
  CHECK_EQ(filled(MIB, KEPT_BYTE)[0], (char)KEPT_BYTE);
}

static void fill_a_block(void) {
  free(filled(MIB, KEPT_BYTE));
}

CASE(a_large_block_withheld_from_children_may_be_freed) {
  char *block = valloc(MIB);
  CHECK_EQ(madvise(block, MIB, MADV_DONTFORK), 0);
  free(block);
  CHECK_EQ(run_in_child(fill_a_block).status, 0);
}
