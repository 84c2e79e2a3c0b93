/* Fibers that the program declares lose nothing, and do not widen the roots. */
#include "fiber.h"

#include <gc_mark.h>

/* Runs a scenario, in which a collection must not take memory from malloc for a root. */
static void check_roots_stay_narrow(void (*scenario)(void)) {
  struct batch *in_malloc_memory = place_objects(zeroed_memory(BATCH * sizeof(void *)));
  GC_disable();
  hold_on_stack(scenario);
  check_freed(in_malloc_memory);
}

/* Only this collection counts, so that none can free the objects before a fiber exists. */
static void collect_once(void) {
  GC_enable();
  hold_and_collect();
  GC_disable();
}

static void *stack_in_root_range(void) {
  char *stack = map_memory(FIBER_STACK_SIZE);
  GC_add_roots(stack, stack + FIBER_STACK_SIZE);
  return stack;
}

static void suspend_in_root_range(void) {
  struct fiber *fiber = new_fiber(stack_in_root_range(), hold_and_yield);
  resume(fiber);
  collect_once();
  finish(fiber);
}

CASE(suspended_in_a_root_range) {
  check_roots_stay_narrow(suspend_in_root_range);
}

static void run_in_root_range(void) {
  call_on_stack(stack_in_root_range(), collect_once);
}

/* As in Nix. */
CASE(running_in_a_root_range) {
  check_roots_stay_narrow(run_in_root_range);
}

static GC_push_other_roots_proc next_hook;
static void *own_stack_top;
static struct GC_stack_base own_stack;

static void push_own_stack(void) {
  GC_push_all_eager(own_stack_top, own_stack.mem_base);
  if (next_hook != NULL)
    next_hook();
}

static void *set_stack_bottom(void *base) {
  GC_set_stackbottom(NULL, base);
  return NULL;
}

static void run_with_moved_stack_bottom(void) {
  char *stack = map_memory(FIBER_STACK_SIZE);
  struct GC_stack_base fiber_stack = {stack + FIBER_STACK_SIZE};
  GC_get_my_stackbottom(&own_stack);
  own_stack_top = &fiber_stack;
  next_hook = GC_get_push_other_roots();
  GC_set_push_other_roots(push_own_stack);
  GC_call_with_alloc_lock(set_stack_bottom, &fiber_stack);
  call_on_stack(stack, collect_once);
  GC_call_with_alloc_lock(set_stack_bottom, &own_stack);
  GC_set_push_other_roots(next_hook);
}

/* As in Crystal. */
CASE(running_with_the_stack_bottom_moved) {
  check_roots_stay_narrow(run_with_moved_stack_bottom);
}

static struct GC_stack_base running_stack;

static void declare_running_stack(void) {
  GC_set_stackbottom(NULL, &running_stack);
  push_own_stack();
}

/* A large object takes the slow path, which looks at the stack pointer. */
static void allocate_and_collect(void) {
  CHECK(GC_malloc_atomic(MIB) != NULL);
  collect_once();
}

static void run_with_bottom_moved_by_the_hook(void) {
  char *stack = map_memory(FIBER_STACK_SIZE);
  GC_get_my_stackbottom(&own_stack);
  running_stack.mem_base = stack + FIBER_STACK_SIZE;
  own_stack_top = &stack;
  next_hook = GC_get_push_other_roots();
  GC_set_push_other_roots(declare_running_stack);
  call_on_stack(stack, allocate_and_collect);
  GC_call_with_alloc_lock(set_stack_bottom, &own_stack);
  GC_set_push_other_roots(next_hook);
}

/* As in Crystal with several threads. */
CASE(running_with_the_stack_bottom_moved_by_the_root_hook) {
  check_roots_stay_narrow(run_with_bottom_moved_by_the_hook);
}

static struct fiber *new_registered_fiber(void (*body)(void)) {
  struct fiber *fiber = zeroed_memory(sizeof *fiber);
  void *stack = map_memory(FIBER_STACK_SIZE);
  register_fiber(fiber, stack, FIBER_STACK_SIZE);
  return prepare_fiber(fiber, stack, FIBER_STACK_SIZE, body);
}

static void suspend_registered(void) {
  struct fiber *fiber = new_registered_fiber(hold_and_yield);
  resume(fiber);
  collect_once();
  finish(fiber);
}

CASE(registered_and_suspended) {
  check_roots_stay_narrow(suspend_registered);
}

static void run_registered(void) {
  finish(new_registered_fiber(collect_once));
}

CASE(registered_and_running) {
  check_roots_stay_narrow(run_registered);
}

static void run_registered_and_pause(void) {
  finish(new_registered_fiber(hold_and_pause));
}

static void hold_and_run_registered(void) {
  hold_on_stack(run_registered_and_pause);
}

static void stop_thread_on_registered(void) {
  while_paused(REGISTERED, hold_and_run_registered, collect_once);
}

CASE(registered_and_running_on_a_stopped_thread) {
  check_roots_stay_narrow(stop_thread_on_registered);
}

static void finish_fiber(void *fiber) {
  finish(fiber);
}

static void run_with_own_stack_parked(void) {
  struct fiber *fiber = new_registered_fiber(collect_once);
  tansu_park_fiber(NULL, finish_fiber, fiber);
}

CASE(own_stack_parked) {
  check_roots_stay_narrow(run_with_own_stack_parked);
}

static void hold_and_park(void) {
  hold_on_stack(park);
}

CASE(only_the_used_part_of_a_parked_stack_is_scanned) {
  struct fiber *fiber = new_registered_fiber(hold_and_park);
  struct batch *in_unused_part = place_objects(fiber->context.uc_stack.ss_sp);
  resume(fiber);
  collect();
  check_freed(in_unused_part);
  finish(fiber);
}

static void park_then_yield_deeper(void) {
  park();
  hold_and_yield();
}

CASE(a_resumed_stack_is_scanned_whole_again) {
  struct fiber *fiber = new_registered_fiber(park_then_yield_deeper);
  resume(fiber);
  resume(fiber);
  collect();
  finish(fiber);
}

CASE(stack_and_context_are_roots_until_unregistered) {
  require_fiber_calls();
  size_t size = BATCH * sizeof(void *);
  void *stack = map_memory(size);
  void *context = zeroed_memory(size);
  tansu_fiber *registration = tansu_register_fiber(stack, size, context, size);
  CHECK(registration != NULL);
  struct batch *on_stack = place_objects(stack);
  struct batch *in_context = place_objects(context);
  collect();
  check_alive(on_stack);
  check_alive(in_context);

  tansu_unregister_fiber(registration);
  CHECK_EQ(munmap(stack, size), 0);
  collect();
  check_freed(on_stack);
  check_freed(in_context);
}

CASE(registering_needs_a_stack_but_no_context) {
  require_fiber_calls();
  void *stack = map_memory(FIBER_STACK_SIZE);
  CHECK(tansu_register_fiber(NULL, FIBER_STACK_SIZE, NULL, 0) == NULL);
  CHECK(tansu_register_fiber(stack, 0, NULL, 0) == NULL);
  CHECK(tansu_register_fiber(stack, FIBER_STACK_SIZE, NULL, 0) != NULL);
  struct batch *batch = place_objects(stack);
  collect();
  check_alive(batch);
}
