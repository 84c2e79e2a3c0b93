/* Parent and child both stay right after any kind of fork, and both go on tracking. */
#include "forks.h"

CASE(fork) {
  start_tracking_small_places();
  check_both_sides_of(fork, check_tracking_recovers);
  check_writes_with_expected_kind();
}

CASE(raw_fork) {
  start_tracking_small_places();
  check_both_sides_of(raw_fork, check_tracking_recovers);
  check_writes_with_expected_kind();
}

CASE(fork_without_handlers) {
  GC_set_handle_fork(0);
  start_tracking_small_places();
  check_both_sides_of(fork, check_tracking_recovers);
}

static void recover_and_fork_again(void) {
  check_tracking_recovers();
  check_both_sides_of(raw_fork, check_tracking_recovers);
}

CASE(raw_fork_of_a_child) {
  start_tracking_small_places();
  check_both_sides_of(raw_fork, recover_and_fork_again);
}

/* Writes after a fork are copies on write as well, in the parent too. */
CASE(parent_writes_while_a_child_shares_its_pages) {
  start_tracking_small_places();
  int ends[2];
  CHECK_EQ(pipe(ends), 0);
  pid_t child = fork();
  CHECK_GE(child, 0);
  close(ends[child == 0]);
  if (child == 0)
    _exit(read(ends[0], &(char){0}, 1) != 0);
  check_writes_with_expected_kind();
  close(ends[1]);
  CHECK_EQ(wait_status_of(child), 0);
}

CASE(spawning_a_program) {
  start_tracking_small_places();
  struct batch *batch = leave_work_pending();
  CHECK_EQ(system("exit 0"), 0);
  move_objects();
  check_survival(batch);
  check_writes_with_expected_kind();
}
