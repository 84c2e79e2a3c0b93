/* A thread that never registered is adopted when it allocates or collects, until it exits. */
#include "safety.h"

static struct batch *batch;
static void *volatile shared[BATCH];

CASE(allocates) {
  while_paused(UNKNOWN, hold_and_pause, collect);
}

CASE(allocates_and_collects) {
  run_thread(UNKNOWN, hold_and_collect);
}

static NOINLINE void take_shared(void *volatile *places) {
  for (size_t i = 0; i < BATCH; i++) {
    places[i] = shared[i];
    shared[i] = NULL;
  }
}

static void collect_without_allocating(void) {
  void *volatile places[BATCH];
  take_shared(places);
  GC_gcollect();
  pause_thread();
  check_alive(batch);
  KEEP_ALIVE(places);
}

CASE(only_collects) {
  batch = place_objects(shared);
  while_paused(UNKNOWN, collect_without_allocating, collect);
}

CASE(is_the_first_to_use_the_collector) {
  join_thread(start_thread(UNKNOWN, hold_and_collect));
  hold_and_collect();
}

static void exit_holding_objects(void) {
  void *volatile places[BATCH];
  batch = place_objects(places);
  pthread_exit(NULL);
}

CASE(is_dropped_at_exit) {
  run_thread(UNKNOWN, exit_holding_objects);
  collect();
  check_freed(batch);
}

static void allocate_a_little(void) {
  for (size_t size = 16; size <= 2048; size *= 2)
    CHECK(GC_malloc(size) != NULL);
}

CASE(thousands_leave_nothing_behind) {
  for (int i = 0; i < 3000; i++)
    run_thread(UNKNOWN, allocate_a_little);
  collect();
  CHECK_LT(GC_get_heap_size() - GC_get_free_bytes(), 4 * MIB);
}

/* Adoption shows in the thread's stack becoming a root. */
static void query_and_pause(void) {
  void *volatile places[BATCH];
  take_shared(places);
  CHECK_EQ(GC_base(places[0]), places[0]);
  CHECK_GE(GC_size(places[0]), OBJECT_WORDS * sizeof(void *));
  CHECK(GC_is_heap_ptr(places[0]));
  CHECK_GT(GC_get_heap_size(), GC_get_free_bytes());
  CHECK_GT(GC_get_total_bytes(), 0);
  CHECK(!GC_is_disabled());
  CHECK(!GC_thread_is_registered());
  pause_thread();
  check_freed(batch);
  KEEP_ALIVE(places);
}

CASE(is_not_adopted_by_queries) {
  batch = place_objects(shared);
  while_paused(UNKNOWN, query_and_pause, collect);
}

static int register_thread(void) {
  struct GC_stack_base base;
  CHECK_EQ(GC_get_stack_base(&base), GC_SUCCESS);
  return GC_register_my_thread(&base);
}

static void register_after_allocating(void) {
  new_object();
  CHECK(!GC_thread_is_registered());
  CHECK_EQ(register_thread(), GC_SUCCESS);
  CHECK(GC_thread_is_registered());
  CHECK_EQ(register_thread(), GC_DUPLICATE);
  hold_and_pause();
  CHECK_EQ(GC_unregister_my_thread(), GC_SUCCESS);
  CHECK(!GC_thread_is_registered());
}

CASE(reads_as_unregistered_and_can_register) {
  GC_INIT();
  GC_allow_register_threads();
  while_paused(UNKNOWN, register_after_allocating, collect);
}

static void allocate_after_unregistering(void) {
  CHECK_EQ(register_thread(), GC_SUCCESS);
  CHECK_EQ(GC_unregister_my_thread(), GC_SUCCESS);
  hold_and_pause();
}

CASE(allocates_after_unregistering) {
  GC_INIT();
  GC_allow_register_threads();
  while_paused(UNKNOWN, allocate_after_unregistering, collect);
}

static void allocate_in_destructor(void *unused) {
  (void)unused;
  hold_and_pause();
}

static void set_key(void) {
  pthread_key_t key;
  CHECK_EQ(pthread_key_create(&key, allocate_in_destructor), 0);
  CHECK_EQ(pthread_setspecific(key, "set"), 0);
}

CASE(first_allocates_in_a_key_destructor) {
  while_paused(UNKNOWN, set_key, collect);
  collect();
}

static void fork_collecting_child(void) {
  run_in_child(hold_and_collect);
}

CASE(forks_before_it_allocates) {
  run_thread(UNKNOWN, fork_collecting_child);
}

static void collect_and_check(void) {
  collect();
  check_alive(batch);
}

static void allocate_and_fork(void) {
  void *volatile places[BATCH];
  batch = place_objects(places);
  run_in_child(collect_and_check);
  KEEP_ALIVE(places);
}

CASE(forks_after_it_allocates) {
  run_thread(UNKNOWN, allocate_and_fork);
}
