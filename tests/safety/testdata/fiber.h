/* Fibers for the safety programs. A thread runs one at a time, and only from its own stack. */
#ifndef FIBER_H
#define FIBER_H

#include "safety.h"

#include <tansu.h>
#include <ucontext.h>

/* Boehm lacks these, and the programs must link with it too. */
#pragma weak tansu_register_fiber
#pragma weak tansu_unregister_fiber
#pragma weak tansu_park_fiber

enum { FIBER_STACK_SIZE = 120 * KIB }; /* small enough for malloc not to map it */

struct fiber {
  ucontext_t context;
  ucontext_t *caller;
  void (*body)(void);
  tansu_fiber *registration;
};

static __thread struct fiber *running_fiber;

static inline void yield(void) {
  CHECK_EQ(swapcontext(&running_fiber->context, running_fiber->caller), 0);
}

static inline void hold_and_yield(void) {
  hold_on_stack(yield);
}

static NOINLINE UNUSED void resume(struct fiber *fiber) {
  ucontext_t caller;
  fiber->caller = &caller;
  running_fiber = fiber;
  CHECK_EQ(swapcontext(&caller, &fiber->context), 0);
  fiber->caller = NULL;
}

static inline void enter_fiber(void) {
  running_fiber->body();
  running_fiber->body = NULL;
  yield();
}

static NOINLINE UNUSED struct fiber *prepare_fiber(struct fiber *fiber, void *stack, size_t size, void (*body)(void)) {
  fiber->body = body;
  CHECK_EQ(getcontext(&fiber->context), 0);
  fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  makecontext(&fiber->context, enter_fiber, 0);
  return fiber;
}

static inline struct fiber *new_fiber(void *stack, void (*body)(void)) {
  return prepare_fiber(zeroed_memory(sizeof(struct fiber)), stack, FIBER_STACK_SIZE, body);
}

static inline void finish(struct fiber *fiber) {
  resume(fiber);
  CHECK(fiber->body == NULL);
}

static inline void require_fiber_calls(void) {
  if (tansu_register_fiber == NULL)
    FAIL("this collector has no tansu_register_fiber");
}

static inline void register_fiber(struct fiber *fiber, void *stack, size_t size) {
  require_fiber_calls();
  fiber->registration = tansu_register_fiber(stack, size, &fiber->context, sizeof fiber->context);
  CHECK(fiber->registration != NULL);
}

static inline void switch_away(void *unused) {
  (void)unused;
  yield();
}

static inline void park(void) {
  tansu_park_fiber(running_fiber->registration, switch_away, NULL);
}

/* Switches stacks as a runtime does, with no call that the collector could notice. */
static NOINLINE UNUSED void call_on_stack(void *stack, void (*body)(void)) {
  char *top = (char *)stack + FIBER_STACK_SIZE;
  __asm__ volatile("xchg %%rbx, %%rsp\n\t"
                   "call *%%rax\n\t"
                   "xchg %%rbx, %%rsp"
                   : "+b"(top), "+a"(body)
                   :
                   : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory", "cc");
}

#endif
