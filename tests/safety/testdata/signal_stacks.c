/* A signal stack that was never declared is scanned, and so is the stack that was interrupted. */
#include "safety.h"

#include <setjmp.h>

enum { STACK_SIZE = 256 * KIB };

/* <linux/signal.h> has it, but cannot be included beside <signal.h>. */
#define SS_AUTODISARM ((int)(1U << 31))

static void (*inside_handler)(void);

static void on_signal(int number) {
  (void)number;
  hold_on_stack(inside_handler);
}

static void raise_signal(void) {
  CHECK_EQ(raise(SIGUSR1), 0);
}

static void interrupt(void *stack, int flags, void (*action)(void)) {
  inside_handler = action;
  CHECK_EQ(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE, .ss_flags = flags}, NULL), 0);
  handle_signal(SIGUSR1, on_signal, SA_ONSTACK);
  hold_on_stack(raise_signal);
}

CASE(from_malloc) {
  interrupt(zeroed_memory(STACK_SIZE), 0, collect);
}

CASE(mapped) {
  interrupt(map_memory(STACK_SIZE), 0, collect);
}

/* The stack pointer looks ordinary here, but the interrupted frames lie below it. */
CASE(inside_the_threads_own_stack) {
  char stack[STACK_SIZE] = {0};
  interrupt(stack, 0, collect);
}

/* While the handler runs, sigaltstack reports that there is no such stack. */
CASE(disarmed_in_the_handler) {
  interrupt(map_memory(STACK_SIZE), SS_AUTODISARM, collect);
}

static void pause_in_handler(void) {
  interrupt(map_memory(STACK_SIZE), 0, pause_thread);
}

CASE(of_a_stopped_thread) {
  while_paused(REGISTERED, pause_in_handler, collect);
}

CASE(of_an_adopted_thread) {
  while_paused(UNKNOWN, pause_in_handler, collect);
}

/* The collector's own signal may be delivered on the program's signal stack. */
static void pause_with_idle_signal_stack(void) {
  CHECK_EQ(sigaltstack(&(stack_t){.ss_sp = map_memory(STACK_SIZE), .ss_size = STACK_SIZE}, NULL), 0);
  hold_and_pause();
}

CASE(installed_but_not_in_use) {
  while_paused(REGISTERED, pause_with_idle_signal_stack, collect);
}

static void on_second_signal(int number) {
  (void)number;
  hold_and_collect();
}

static void raise_second_signal(void) {
  CHECK_EQ(raise(SIGUSR2), 0);
}

CASE(nested_handlers) {
  handle_signal(SIGUSR2, on_second_signal, SA_ONSTACK);
  interrupt(map_memory(STACK_SIZE), 0, raise_second_signal);
}

CASE(does_not_widen_the_roots) {
  struct batch *in_malloc_memory = place_objects(zeroed_memory(BATCH * sizeof(void *)));
  interrupt(map_memory(STACK_SIZE), 0, collect);
  check_freed(in_malloc_memory);
}

static sigjmp_buf escape;

static void collect_and_escape(void) {
  collect();
  siglongjmp(escape, 1);
}

CASE(left_by_longjmp_and_unmapped) {
  static void *stack;
  stack = map_memory(STACK_SIZE);
  if (sigsetjmp(escape, 1) == 0)
    interrupt(stack, 0, collect_and_escape);
  CHECK_EQ(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL), 0);
  CHECK_EQ(munmap(stack, STACK_SIZE), 0);
  hold_and_collect();
}
