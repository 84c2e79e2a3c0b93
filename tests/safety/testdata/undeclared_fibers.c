/* Fibers that the collector was never told about lose nothing, running or suspended. */
#include "fiber.h"

#include <sys/resource.h>

static void check_suspended(void *stack, void (*meanwhile)(void)) {
  GC_INIT();
  struct fiber *fiber = new_fiber(stack, hold_and_yield);
  resume(fiber);
  meanwhile();
  finish(fiber);
}

CASE(suspended_on_a_stack_from_malloc) {
  check_suspended(zeroed_memory(FIBER_STACK_SIZE), collect);
}

CASE(suspended_on_a_mapped_stack) {
  check_suspended(map_memory(FIBER_STACK_SIZE), collect);
}

CASE(suspended_above_a_guard_page) {
  char *guard = map_memory(getpagesize() + FIBER_STACK_SIZE);
  CHECK_EQ(mprotect(guard, getpagesize(), PROT_NONE), 0);
  check_suspended(guard + getpagesize(), collect);
}

static hidden_pointer only_object;

static void allocate_once_and_yield(void) {
  void *volatile object = new_object();
  only_object = hide(object);
  yield();
  check_contents(object);
}

static NOINLINE void watch_only_object(struct watched *watched) {
  watch(watched, reveal(only_object));
}

/* The fiber makes no call that is slow enough to look at the stack pointer. */
CASE(suspended_after_one_fast_allocation) {
  static struct watched watched;
  make_garbage(KIB);
  struct fiber *fiber = new_fiber(map_memory(FIBER_STACK_SIZE), allocate_once_and_yield);
  resume(fiber);
  watch_only_object(&watched);
  clear_stack();
  collect();
  check_all_alive(&watched, 1);
  finish(fiber);
}

CASE(made_before_the_collector_starts) {
  struct fiber *fiber = new_fiber(map_memory(FIBER_STACK_SIZE), hold_and_yield);
  resume(fiber);
  collect();
  finish(fiber);
}

static void run_collecting_fiber(void) {
  finish(new_fiber(map_memory(FIBER_STACK_SIZE), hold_and_collect));
}

CASE(running_with_the_threads_own_stack_suspended) {
  hold_on_stack(run_collecting_fiber);
}

static void run_pausing_fiber(void) {
  finish(new_fiber(map_memory(FIBER_STACK_SIZE), hold_and_pause));
}

static void hold_and_run_pausing_fiber(void) {
  hold_on_stack(run_pausing_fiber);
}

CASE(running_on_a_stopped_thread) {
  while_paused(REGISTERED, hold_and_run_pausing_fiber, collect);
}

static struct fiber *migrant;

static void start_migrant(void) {
  resume(migrant);
}

/* The body is not hold_and_yield, which would go on with the address of the first thread's variable. */
static void hold_across_threads(void) {
  void *volatile places[BATCH];
  struct batch *batch = place_objects(places);
  CHECK_EQ(swapcontext(&migrant->context, migrant->caller), 0);
  check_alive(batch);
  pass_case();
}

CASE(outlives_the_thread_that_ran_it) {
  migrant = new_fiber(map_memory(FIBER_STACK_SIZE), hold_across_threads);
  run_thread(REGISTERED, start_migrant);
  collect();
  resume(migrant);
  FAIL("the fiber came back");
}

static void collect_on_switched_stack(void) {
  call_on_stack(map_memory(FIBER_STACK_SIZE), hold_and_collect);
}

CASE(switched_to_without_makecontext) {
  hold_on_stack(collect_on_switched_stack);
}

static struct batch *abandoned;

static void place_objects_and_yield(void) {
  void *volatile places[BATCH];
  abandoned = place_objects(places);
  yield();
  KEEP_ALIVE(places);
}

CASE(unmapped_while_suspended) {
  GC_INIT();
  void *stack = map_memory(FIBER_STACK_SIZE);
  resume(new_fiber(stack, place_objects_and_yield));
  collect();
  CHECK_EQ(munmap(stack, FIBER_STACK_SIZE), 0);
  collect();
  check_freed(abandoned);
}

static atomic_bool done;

static void map_and_unmap(void) {
  while (!done) {
    char *memory = map_memory(MIB);
    memset(memory, 1, MIB);
    CHECK_EQ(munmap(memory, MIB), 0);
  }
}

static void collect_while_mappings_change(void) {
  struct thread thread = start_thread(UNKNOWN, map_and_unmap);
  for (int i = 0; i < 100; i++)
    GC_gcollect();
  done = true;
  join_thread(thread);
}

/* That thread never calls the collector, which therefore does not stop it. */
CASE(while_an_unknown_thread_unmaps_memory) {
  check_suspended(map_memory(FIBER_STACK_SIZE), collect_while_mappings_change);
}

/* Reading a mapping beyond the end of its file raises SIGBUS. */
CASE(beside_a_mapping_that_faults) {
  CHECK(mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE, memfd_create("empty", 0), 0) != MAP_FAILED);
  check_suspended(map_memory(FIBER_STACK_SIZE), collect);
}

static void try_to_collect(void) {
  GC_gcollect();
  make_garbage(16 * MIB);
}

CASE(without_procfs) {
  enter_empty_root();
  check_suspended(map_memory(FIBER_STACK_SIZE), try_to_collect);
}

static void try_without_descriptors_then_collect(void) {
  struct rlimit usual;
  CHECK_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
  try_to_collect();
  CHECK_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
  collect();
}

CASE(with_no_descriptor_to_spare) {
  check_suspended(map_memory(FIBER_STACK_SIZE), try_without_descriptors_then_collect);
}
