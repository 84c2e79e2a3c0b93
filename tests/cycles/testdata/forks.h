/* A child inherits descriptors that still describe its parent. If it used them it would miss
 * its own writes, and erase the record of the parent's. */
#ifndef FORKS_H
#define FORKS_H

#include "places.h"

/* Runs no atfork handler. */
static inline pid_t raw_fork(void) {
  return (pid_t)syscall(SYS_fork);
}

static inline void check_both_sides_of(pid_t (*fork_somehow)(void), void (*rest_of_child)(void)) {
  struct batch *batch = leave_work_pending();
  pid_t child = fork_somehow();
  CHECK_GE(child, 0);
  move_objects();
  if (child == 0) {
    check_survival(batch);
    rest_of_child();
    _exit(0);
  }
  CHECK_EQ(wait_status_of(child), 0);
  check_survival(batch);
}

#endif
