/* Fibers. Each holds a parcel while it is suspended, and works on its thread's graph when it runs. */
#include "torture.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <tansu.h>
#include <ucontext.h>

/* Boehm lacks these, and the program must link with it too. */
#pragma weak tansu_register_fiber
#pragma weak tansu_unregister_fiber
#pragma weak tansu_park_fiber

enum { STACK_SIZE = 192 << 10 };

struct fiber {
  ucontext_t context;
  ucontext_t *caller; /* on the thread's own stack */
  struct worker *worker;
  enum feature declaration;
  tansu_fiber *registration;
  bool mapped;
  bool must_end;
  _Alignas(16) char stack[STACK_SIZE];
};

static __thread struct fiber *starting_fiber;

static void switch_in(void *argument) {
  struct fiber *fiber = argument;
  REQUIRE(swapcontext(fiber->caller, &fiber->context) == 0);
}

static void switch_out(void *argument) {
  struct fiber *fiber = argument;
  REQUIRE(swapcontext(&fiber->context, fiber->caller) == 0);
}

/* Parking is optional, so a registered fiber does it half of the time. */
static void switch_stacks(struct fiber *fiber, tansu_fiber *leaving, void (*switch_away)(void *)) {
  if (fiber->registration != NULL && one_in(&fiber->worker->random, 2))
    tansu_park_fiber(leaving, switch_away, fiber);
  else
    switch_away(fiber);
}

static void run_fiber(void) {
  struct fiber *fiber = starting_fiber;
  struct worker *worker = fiber->worker;
  while (!fiber->must_end) {
    struct parcel parcel;
    void *volatile place;
    pack(&worker->random, &parcel, &place);
    /* The compiler keeps this in a saved register, so it may be in the context alone. */
    void *tree = place;
    place = NULL;
    if (one_in(&worker->random, 3))
      await_collection(worker);
    if (plan.has[REGISTERS] && one_in(&worker->random, 4))
      hold_in_register(worker);
    if (plan.has[SIGNALS] && one_in(&worker->random, 4))
      hold_in_signal_handler(worker);
    switch_stacks(fiber, fiber->registration, switch_out);
    unpack(&parcel, tree, "a suspended fiber");
  }
  switch_out(fiber);
}

static enum feature choose_declaration(struct random *random) {
  static const enum feature ways[] = {UNDECLARED_FIBERS, REGISTERED_FIBERS, ROOT_RANGE_FIBERS};
  for (;;) {
    enum feature way = ways[below(random, COUNT_OF(ways))];
    if (plan.has[way])
      return way;
  }
}

static struct fiber *allocate_fiber(bool mapped) {
  struct fiber *fiber = mapped ? mmap(NULL, sizeof *fiber, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                               : calloc(1, sizeof *fiber);
  REQUIRE(fiber != NULL && fiber != MAP_FAILED);
  fiber->mapped = mapped;
  return fiber;
}

static struct fiber *new_fiber(struct worker *worker) {
  struct fiber *fiber = allocate_fiber(one_in(&worker->random, 2));
  fiber->worker = worker;
  fiber->declaration = choose_declaration(&worker->random);
  if (fiber->declaration == ROOT_RANGE_FIBERS)
    GC_add_roots(fiber, fiber + 1);
  if (fiber->declaration == REGISTERED_FIBERS) {
    if (tansu_register_fiber == NULL)
      fail("this collector has no tansu_register_fiber: pass -registered-fibers");
    fiber->registration = tansu_register_fiber(fiber->stack, STACK_SIZE, &fiber->context, sizeof fiber->context);
    REQUIRE(fiber->registration != NULL);
  }
  starting_fiber = fiber;
  REQUIRE(getcontext(&starting_fiber->context) == 0);
  starting_fiber->context.uc_stack = (stack_t){.ss_sp = starting_fiber->stack, .ss_size = STACK_SIZE};
  makecontext(&starting_fiber->context, run_fiber, 0);
  return starting_fiber;
}

static void resume(struct fiber *fiber) {
  ucontext_t caller;
  struct parcel parcel;
  void *volatile tree;
  pack(&fiber->worker->random, &parcel, &tree);
  fiber->caller = &caller;
  switch_stacks(fiber, NULL, switch_in);
  fiber->caller = NULL;
  unpack(&parcel, tree, "a thread's own stack while a fiber ran");
}

static void end_fiber(struct fiber **place) {
  struct fiber *fiber = *place;
  *place = NULL;
  fiber->must_end = true;
  resume(fiber);
  if (fiber->declaration == ROOT_RANGE_FIBERS)
    GC_remove_roots(fiber, fiber + 1);
  if (fiber->declaration == REGISTERED_FIBERS)
    tansu_unregister_fiber(fiber->registration);
  if (fiber->mapped)
    REQUIRE(munmap(fiber, sizeof *fiber) == 0);
  else
    free(fiber);
}

void switch_to_a_fiber(struct worker *worker) {
  struct fiber **place = &worker->fibers[below(&worker->random, MAX_FIBERS)];
  if (*place != NULL && one_in(&worker->random, 4))
    end_fiber(place);
  if (*place == NULL)
    *place = new_fiber(worker);
  resume(*place);
  if (one_in(&worker->random, 2))
    await_collection(worker);
}

void end_fibers(struct worker *worker) {
  for (size_t i = 0; i < MAX_FIBERS; i++) {
    if (worker->fibers[i] != NULL)
      end_fiber(&worker->fibers[i]);
  }
}
