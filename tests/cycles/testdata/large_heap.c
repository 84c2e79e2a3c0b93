/* With enough live data for helper threads, and for cycles of many steps. */
#include "forks.h"

enum { POLLS = 3000, POLL_MICROSECONDS = 10000 };

static void start_with_large_heap(void) {
  start();
  add_live_data();
  make_small_places();
}

static bool helpers_are_allowed(void) {
  return !variable_is("GC_MARKERS", "1");
}

CASE(helpers_come_only_if_allowed_and_leave_when_idle) {
  start_with_large_heap();
  struct batch *batch = leave_work_pending();
  if (!helpers_are_allowed())
    CHECK_EQ(count_threads(), 1);
  await_collection();
  check_alive(batch);
  CHECK_EQ(count_threads() > 1, helpers_are_allowed());

  /* The program may go idle in the middle of a cycle. */
  batch = leave_work_pending();
  for (size_t polls = 0; count_threads() > 1; polls++) {
    CHECK_LT(polls, POLLS);
    usleep(POLL_MICROSECONDS);
  }
  await_collection();
  check_alive(batch);
}

/* A signal to the program's thread would stay pending, and so must one to the process,
 * unless a helper has left it unblocked. The raw call avoids the library's own sigprocmask. */
CASE(single_thread_gets_no_signal_and_helpers_take_none) {
  start_with_large_heap();
  uint64_t all = ~(uint64_t)0, pending;
  CHECK_EQ(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all), 0);
  CHECK_EQ(kill(getpid(), SIGTERM), 0);
  struct batch *batch = leave_work_pending();
  usleep(5 * POLL_MICROSECONDS); /* helpers may finish marking meanwhile */
  await_kind(expected_kind);
  check_alive(batch);
  CHECK_EQ(syscall(SYS_rt_sigpending, &pending, sizeof pending), 0);
  CHECK_EQ(pending, (uint64_t)1 << (SIGTERM - 1));
}

CASE(short_steps_divide_a_cycle) {
  start_with_large_heap();
  GC_enable_incremental();
  struct batch *batch = plant_young_objects();
  size_t before = tansu_collections(TANSU_CONCURRENT);
  GC_start_incremental_collection();
  size_t steps = 0;
  for (; tansu_step(20); steps++) {
    CHECK_LT(steps, MOST_STEPS);
    move_to_other_place(steps % BATCH);
  }
  /* A helper may do all the marking while this thread waits for a core. */
  if (!helpers_are_allowed())
    CHECK_GT(steps, 10);
  CHECK_EQ(tansu_collections(TANSU_CONCURRENT), before + 1);
  check_alive(batch);
}

/* Helpers may be marking at the moment of the fork, and the child has none of them. */

CASE(fork_while_marking) {
  start_with_large_heap();
  check_both_sides_of(fork, hold_and_collect);
}

CASE(raw_fork_while_marking) {
  start_with_large_heap();
  check_both_sides_of(raw_fork, hold_and_collect);
}

CASE(exit_while_marking) {
  start_with_large_heap();
  check_alive(leave_work_pending());
}
