/* Collections do not cut short another thread's wait. */
#include "safety.h"

#include <poll.h>
#include <sys/select.h>
#include <time.h>

enum { WAIT_MS = 300, COLLECTIONS = 3 };

static pid_t waiter_id;
static void (*wait_once)(void);
static atomic_bool wait_ended;

static int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool waiter_is_asleep(void) {
  char path[64], state = '?';
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", waiter_id);
  FILE *file = fopen(path, "r");
  if (file == NULL)
    return false;
  bool asleep = fscanf(file, "%*d (%*[^)]) %c", &state) == 1 && state == 'S';
  fclose(file);
  return asleep;
}

static void announce_and_wait(void) {
  waiter_id = gettid();
  sem_post(&paused);
  wait_once();
  wait_ended = true;
}

static void hold_and_wait(void) {
  hold_on_stack(announce_and_wait);
}

static void let_waiter_fall_asleep(void) {
  do
    usleep(10000);
  while (!wait_ended && !waiter_is_asleep());
}

static struct thread collect_during(void (*wait)(void)) {
  GC_INIT();
  wait_once = wait;
  struct thread thread = start_thread(REGISTERED, hold_and_wait);
  wait_for(&paused);
  for (int i = 0; i < COLLECTIONS; i++) {
    let_waiter_fall_asleep();
    collect();
  }
  let_waiter_fall_asleep();
  return thread;
}

static int (*timed_wait)(void);

static void wait_in_full(void) {
  int64_t start = now_ms();
  CHECK_EQ(timed_wait(), 0);
  CHECK_GE(now_ms() - start, WAIT_MS);
}

static void check_runs_in_full(int (*wait)(void)) {
  timed_wait = wait;
  join_thread(collect_during(wait_in_full));
}

static int call_poll(void) {
  return poll(NULL, 0, WAIT_MS);
}

CASE(poll) {
  check_runs_in_full(call_poll);
}

static int call_nanosleep(void) {
  return nanosleep(&(struct timespec){.tv_nsec = WAIT_MS * 1000000}, NULL);
}

CASE(nanosleep) {
  check_runs_in_full(call_nanosleep);
}

static int call_usleep(void) {
  return usleep(WAIT_MS * 1000);
}

CASE(usleep) {
  check_runs_in_full(call_usleep);
}

static int call_select(void) {
  return select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = WAIT_MS * 1000});
}

CASE(select) {
  check_runs_in_full(call_select);
}

static int pipe_ends[2];

static void check_woken_by_data(void (*wait)(void)) {
  CHECK_EQ(pipe(pipe_ends), 0);
  struct thread thread = collect_during(wait);
  CHECK_EQ(write(pipe_ends[1], "x", 1), 1);
  join_thread(thread);
}

static void poll_pipe(void) {
  struct pollfd readable = {.fd = pipe_ends[0], .events = POLLIN};
  CHECK_EQ(poll(&readable, 1, -1), 1);
  CHECK_EQ(readable.revents, POLLIN);
}

CASE(poll_woken_by_data) {
  check_woken_by_data(poll_pipe);
}

static void read_pipe(void) {
  char byte;
  CHECK_EQ(read(pipe_ends[0], &byte, 1), 1);
}

CASE(read_woken_by_data) {
  check_woken_by_data(read_pipe);
}

static volatile sig_atomic_t signalled;

static void note_signal(int number) {
  signalled = number;
}

static void poll_until_signalled(void) {
  CHECK_EQ(poll(NULL, 0, -1), -1);
  CHECK_EQ(errno, EINTR);
  CHECK_EQ(signalled, SIGUSR1);
}

CASE(poll_ended_only_by_the_programs_own_signal) {
  handle_signal(SIGUSR1, note_signal, 0);
  struct thread thread = collect_during(poll_until_signalled);
  CHECK_EQ(pthread_kill(thread.id, SIGUSR1), 0);
  join_thread(thread);
}
