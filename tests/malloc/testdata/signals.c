/* The program's signals, masks and waits stay its own while other threads collect. */
#include "blocks.h"

#include <poll.h>
#include <stdatomic.h>
#include <time.h>

static void collect_on_both_threads(void) {
  start_thread(act_as_guest);
  host_guest();
}

static bool is_for_programs(int number) {
  return number != SIGKILL && number != SIGSTOP && (number <= SIGSYS || number >= SIGRTMIN);
}

#define FOR_EACH_SIGNAL(number) for (int number = 1; number <= SIGRTMAX; number++) if (is_for_programs(number))

CASE(no_handler_is_installed) {
  collect_on_both_threads();
  CHECK_EQ(SIGRTMAX - SIGRTMIN, 30);
  FOR_EACH_SIGNAL(number) {
    struct sigaction action;
    CHECK_EQ(sigaction(number, NULL, &action), 0);
    CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }
}

static volatile sig_atomic_t received[NSIG];

static void count_signal(int number) {
  received[number]++;
}

CASE(handlers_get_only_the_signals_of_the_program) {
  FOR_EACH_SIGNAL(number)
    CHECK(signal(number, count_signal) != SIG_ERR);
  collect_on_both_threads();
  FOR_EACH_SIGNAL(number) {
    raise(number);
    CHECK_EQ(received[number], 1);
  }
}

static void check_mask_is_kept(void) {
  sigset_t mask;
  sigemptyset(&mask);
  FOR_EACH_SIGNAL(number)
    if (number % 2 == gettid() % 2)
      sigaddset(&mask, number);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (gettid() == getpid())
    host_guest();
  else
    act_as_guest();
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  FOR_EACH_SIGNAL(number)
    CHECK_EQ(sigismember(&mask, number), number % 2 == gettid() % 2);
}

CASE(masks_are_kept) {
  pthread_t thread = start_thread(check_mask_is_kept);
  check_mask_is_kept();
  join_thread(thread);
}

static sigset_t all;

static void wait_for_any_signal(void) {
  int number;
  CHECK_EQ(sigwait(&all, &number), 0);
  CHECK_EQ(number, SIGTERM);
}

/* A thread of the allocator's that left SIGTERM unblocked would end the process. */
CASE(sigwait_gets_only_the_signal_of_the_program) {
  await_collection();
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  pthread_t thread = start_thread(wait_for_any_signal);
  hold_and_collect();
  kill(getpid(), SIGTERM);
  join_thread(thread);
}

static int ends[2];

static void wait_in_poll(void) {
  CHECK_EQ(poll(&(struct pollfd){ends[0], POLLIN}, 1, 60000), 1);
}

static void wait_in_read(void) {
  char byte;
  CHECK_EQ(read(ends[0], &byte, 1), 1);
}

static void wait_in_sleep(void) {
  CHECK_EQ(usleep(300000), 0);
}

CASE(waits_are_not_interrupted) {
  CHECK_EQ(pipe(ends), 0);
  pthread_t threads[] = {start_thread(wait_in_poll), start_thread(wait_in_read), start_thread(wait_in_sleep)};
  for (int i = 0; i < 3; i++)
    await_collection();
  CHECK_EQ(write(ends[1], "ab", 2), 2);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    join_thread(threads[i]);
}

static atomic_bool done;

static void collect_until_done(void) {
  while (!done)
    await_collection();
}

/* glibc changes every thread's ids with the signal that also stops threads. */
CASE(setuid_reaches_every_thread) {
  pthread_t thread = start_thread(collect_until_done);
  for (int i = 0; i < 100; i++)
    CHECK_EQ(setuid(getuid()), 0);
  hold_and_collect();
  done = true;
  join_thread(thread);
}

enum { STACK_SIZE = 10 * PAGE };

/* Afterwards only the kernel knows the block. */
static NOINLINE hidden_pointer install_signal_stack(size_t size) {
  stack_t stack = {.ss_sp = filled(size, KEPT_BYTE), .ss_size = size};
  CHECK_EQ(sigaltstack(&stack, NULL), 0);
  return hide(stack.ss_sp);
}

static void forget_signal_stack_during(void (*meanwhile)(void)) {
  hidden_pointer stack = install_signal_stack(STACK_SIZE);
  clear_stack();
  meanwhile();
  await_collection();
  /* The top is left out, since a signal may have been handled there. */
  check_filled(reveal(stack), STACK_SIZE / 2, KEPT_BYTE);
}

static void forget_signal_stack_as_guest(void) {
  forget_signal_stack_during(act_as_guest);
}

CASE(signal_stacks_that_only_the_kernel_knows) {
  pthread_t thread = start_thread(forget_signal_stack_as_guest);
  forget_signal_stack_during(host_guest);
  join_thread(thread);
}

static void handle_as_guest(UNUSED int number) {
  act_as_guest();
}

static void raise_on_signal_stack(void) {
  install_signal_stack(256 * KIB);
  CHECK_EQ(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_as_guest, .sa_flags = SA_ONSTACK}, NULL), 0);
  raise(SIGUSR1);
}

static void hold_and_raise(void) {
  hold_during(raise_on_signal_stack);
}

CASE(handler_on_a_signal_stack) {
  pthread_t thread = start_thread(hold_and_raise);
  host_guest();
  join_thread(thread);
}
