/* One round of torture: threads mutate graphs and compare them with shadows. Now and then
 * a thread leaves the only pointer to something in an awkward place while a collection runs.
 *
 * The seed fixes the round's features and each thread's stream of choices. How the threads
 * interleave is up to the kernel, so a replay may need several tries. */
#include "torture.h"

#include <stdio.h>

enum { GARBAGE_COUNT = 256 };

static void *garbage_links[GARBAGE_COUNT];

static NOINLINE void make_linked_garbage(void) {
  for (size_t i = 0; i < GARBAGE_COUNT; i++) {
    garbage_links[i] = &garbage_links;
    REQUIRE(GC_general_register_disappearing_link(&garbage_links[i], allocate_cleared(40)) == GC_SUCCESS);
  }
}

/* A collector that had given up freeing would pass every other check. */
static void check_that_garbage_is_freed(void) {
  make_linked_garbage();
  wipe_dead_stack();
  GC_gcollect();
  size_t freed = 0;
  for (size_t i = 0; i < GARBAGE_COUNT; i++)
    freed += garbage_links[i] == NULL;
  if (freed < GARBAGE_COUNT / 2)
    fail("a collection freed only %zu of %d dead objects", freed, GARBAGE_COUNT);
}

int main(int argc, char **argv) {
  make_plan(argc, argv);
  GC_set_all_interior_pointers(plan.has[INTERIOR_POINTERS]);
  GC_set_java_finalization(1);
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_INIT();
  prepare_node_kinds();
  prepare_keys();
  prepare_signals();
  prepare_workers();
  build_ballast();

  run_lanes();

  check_that_garbage_is_freed();
  check_ballast();
  check_resurrected_node();
  printf("%lu collections\npassed\n", (unsigned long)GC_get_gc_no());
  return 0;
}
