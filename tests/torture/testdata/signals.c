/* Signals, on alternate stacks that the collector is never told about in some rounds.
 * A timer interrupts a worker anywhere; a raised signal comes where allocation is safe. */
#include "torture.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { TIMER_SIGNAL = SIGUSR1, RAISED_SIGNAL = SIGUSR2, SIGNAL_STACK_SIZE = 256 << 10 };

static __thread struct worker *current_worker;
static __thread timer_t timer;
static __thread void *signal_stack;

/* Lingers, so that collections find the interrupted registers in a signal frame. */
static void on_timer(int number) {
  (void)number;
  for (volatile int i = 0; i < 10000; i++) {
  }
}

static void on_raised(int number) {
  (void)number;
  int saved_errno = errno;
  struct parcel parcel;
  void *volatile tree;
  pack(&current_worker->random, &parcel, &tree);
  await_collection(current_worker);
  unpack(&parcel, tree, "a signal handler");
  errno = saved_errno;
}

void hold_in_signal_handler(struct worker *worker) {
  struct parcel parcel;
  void *volatile tree;
  pack(&worker->random, &parcel, &tree);
  REQUIRE(raise(RAISED_SIGNAL) == 0);
  unpack(&parcel, tree, "a stack that a signal interrupted");
}

static void handle(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
  REQUIRE(sigaction(number, &action, NULL) == 0);
}

void prepare_signals(void) {
  handle(TIMER_SIGNAL, on_timer);
  handle(RAISED_SIGNAL, on_raised);
}

void start_signals(struct worker *worker) {
  if (!plan.has[SIGNALS])
    return;
  current_worker = worker;
  if (plan.has[SIGNAL_STACKS]) {
    signal_stack = malloc(SIGNAL_STACK_SIZE);
    REQUIRE(signal_stack != NULL);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL) == 0);
  }
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
  event._sigev_un._tid = gettid();
  REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  struct timespec period = {.tv_nsec = 300000 + below(&worker->random, 2000000)};
  REQUIRE(timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0);
}

void stop_signals(void) {
  if (!plan.has[SIGNALS])
    return;
  REQUIRE(timer_delete(timer) == 0);
  REQUIRE(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
  free(signal_stack);
  signal_stack = NULL;
}
