/* tansu_scan_all_memory. */
#include "weak.h"

static void check_is_root(void *volatile *places) {
  tansu_scan_all_memory(1);
  struct batch *batch = place_objects(places);
  churn();
  collect();
  check_alive(batch);
}

CASE(small_block_from_malloc) { check_is_root(zeroed_memory(BATCH * sizeof(void *))); }
CASE(end_of_a_large_block_from_malloc) { check_is_root((void **)zeroed_memory(8 * MIB) + MIB - BATCH); }
CASE(private_mapping) { check_is_root(map_memory(64 * KIB)); }

CASE(private_mapping_of_a_file) {
  int file = memfd_create("places", 0);
  CHECK_EQ(ftruncate(file, 4 * KIB), 0);
  check_is_root(mmap(NULL, 4 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0));
}

CASE(shared_mapping) { check_is_root(mmap(NULL, 4 * KIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)); }

CASE(calls_are_counted) {
  tansu_scan_all_memory(1);
  tansu_scan_all_memory(1);
  struct batch *batch = place_objects(zeroed_memory(BATCH * sizeof(void *)));
  tansu_scan_all_memory(0);
  collect_both_ways();
  check_alive(batch);
  tansu_scan_all_memory(0);
  collect_fully();
  check_freed(batch);
}

/* Even if a collection is under way, or the objects are old. */
CASE(holds_from_the_moment_of_the_call) {
  static void *volatile in_data[BATCH];
  void *volatile *places = zeroed_memory(sizeof in_data);
  struct batch *batch = place_objects(in_data);
  churn();
  tansu_step(1);
  tansu_scan_all_memory(1);
  for (size_t i = 0; i < BATCH; i++) {
    places[i] = in_data[i];
    in_data[i] = NULL;
  }
  collect_both_ways();
  check_alive(batch);
}

static NOINLINE void refer_to_garbage(tansu_weak *references, tansu_weak_table *table) {
  for (size_t i = 0; i < BATCH; i++) {
    void *object = new_object();
    references[i] = weak_to(object);
    put(table, object, object);
  }
}

CASE(weak_references_and_tables_stay_weak) {
  tansu_scan_all_memory(1);
  tansu_weak *references = zeroed_memory(BATCH * sizeof *references);
  tansu_weak_table *table = new_table();
  refer_to_garbage(references, table);
  collect_both_ways();
  CHECK_MOST(count_cleared(references, BATCH), BATCH);
  CHECK_MOST(BATCH - count_keys(table), BATCH);
}

/* Threads that never call the collector. */

static void *volatile handed_over[BATCH];

static void take_and_pause(void) {
  void *volatile places[BATCH];
  for (size_t i = 0; i < BATCH; i++) {
    places[i] = handed_over[i];
    handed_over[i] = NULL;
  }
  pause_thread();
  KEEP_ALIVE(places);
}

static void start_scanning_and_collect(void) {
  tansu_scan_all_memory(1);
  churn();
  collect();
}

CASE(stack_of_an_unknown_thread) {
  struct batch *batch = place_objects(handed_over);
  while_paused(UNKNOWN, take_and_pause, start_scanning_and_collect);
  check_alive(batch);
}

static atomic_size_t next_taken;

/* The only pointer is now in a register, and now at either end of a block, so only a stop can find it. */
static void juggle(void) {
  enum { WORDS = 256 * KIB };
  void *_Atomic *block = zeroed_memory(WORDS * sizeof *block);
  size_t mine = next_taken++;
  block[0] = handed_over[mine];
  handed_over[mine] = NULL;
  for (size_t at = 0, i = 1; racing; at ^= WORDS - 1, i++) {
    block[at ^ (WORDS - 1)] = atomic_exchange(&block[at], NULL);
    if (i % 4096 == 0)
      sched_yield();
  }
}

CASE(unknown_threads_are_stopped) {
  tansu_scan_all_memory(1);
  struct batch *batch = place_objects(handed_over);
  race(UNKNOWN, juggle, collect);
  check_alive(batch);
}
