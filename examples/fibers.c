/* Fibers that take turns, each with a list that only its own stack points to.
 *
 *     cc fibers.c $(pkg-config --cflags --libs tansu) */
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <tansu.h>
#include <ucontext.h>

enum { FIBERS = 3, TURNS = 100, STACK_SIZE = 64 * 1024 };

struct fiber {
  ucontext_t context;
  void *stack;
  tansu_fiber *registration;
};

struct item {
  struct item *next;
  int value;
};

static ucontext_t scheduler;
static struct fiber *fibers[FIBERS];

static void switch_to_scheduler(void *fiber) {
  swapcontext(&((struct fiber *)fiber)->context, &scheduler);
}

static void switch_to_fiber(void *fiber) {
  swapcontext(&scheduler, &((struct fiber *)fiber)->context);
}

static void run_fiber(int number) {
  struct item *list = NULL;
  for (int turn = 1; turn <= TURNS; turn++) {
    struct item *item = GC_NEW(struct item);
    if (item == NULL)
      GC_abort_on_oom();
    *item = (struct item){list, turn * (number + 1)};
    list = item;
    /* While the fiber is parked, only the part of its stack in use is scanned. */
    tansu_park_fiber(fibers[number]->registration, switch_to_scheduler, fibers[number]);
  }

  int sum = 0;
  for (; list != NULL; list = list->next)
    sum += list->value;
  printf("fiber %d: %d\n", number, sum);
}

static struct fiber *start_fiber(int number) {
  struct fiber *fiber = malloc(sizeof *fiber);
  if (fiber == NULL || (fiber->stack = malloc(STACK_SIZE)) == NULL)
    GC_abort_on_oom();

  /* Register the stack, and the place of the saved registers, before makecontext. */
  fiber->registration = tansu_register_fiber(fiber->stack, STACK_SIZE, &fiber->context, sizeof fiber->context);
  if (fiber->registration == NULL)
    GC_abort_on_oom();

  getcontext(&fiber->context);
  fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_SIZE};
  fiber->context.uc_link = &scheduler;
  makecontext(&fiber->context, (void (*)(void))run_fiber, 1, number);
  return fiber;
}

int main(void) {
  GC_INIT();
  for (int i = 0; i < FIBERS; i++)
    fibers[i] = start_fiber(i);

  for (int turn = 0; turn <= TURNS; turn++) {
    for (int i = 0; i < FIBERS; i++)
      tansu_park_fiber(NULL, switch_to_fiber, fibers[i]); /* NULL is the thread's own stack */
    GC_gcollect();
  }

  for (int i = 0; i < FIBERS; i++) {
    tansu_unregister_fiber(fibers[i]->registration);
    free(fibers[i]->stack);
    free(fibers[i]);
  }
  return 0;
}
