/* One round of torture: threads mutate graphs and compare them with shadows. Now and then
 * a thread leaves the only pointer to something in an awkward place while a collection runs.
 *
 * The seed fixes the round's features and each thread's stream of choices. How the threads
 * interleave is up to the kernel, so a replay may need several tries. */
#include "torture.h"

#include <stdio.h>

enum { GARBAGE_COUNT = 256, AUTOMATIC_TRIES = 8 };

static void *garbage_links[GARBAGE_COUNT];

static NOINLINE void make_linked_garbage(void) {
  for (size_t i = 0; i < GARBAGE_COUNT; i++) {
    GC_unregister_disappearing_link(&garbage_links[i]);
    garbage_links[i] = &garbage_links;
    REQUIRE(GC_general_register_disappearing_link(&garbage_links[i], allocate_cleared(40)) == GC_SUCCESS);
  }
}

static size_t count_freed_garbage(void) {
  size_t freed = 0;
  for (size_t i = 0; i < GARBAGE_COUNT; i++)
    freed += garbage_links[i] == NULL;
  return freed;
}

/* Garbage may be old, or made during the concurrent cycle that ends next: hence several tries. */
static void check_that_automatic_collections_free(void) {
  for (int i = 0; i < AUTOMATIC_TRIES; i++) {
    make_linked_garbage();
    wipe_dead_stack();
    provoke_collection(NULL);
    provoke_collection(NULL);
    if (count_freed_garbage() >= GARBAGE_COUNT / 2)
      return;
  }
  fail("automatic collections freed only %zu of %d dead objects", count_freed_garbage(), GARBAGE_COUNT);
}

/* A collector that had given up freeing would pass every other check. */
static void check_that_garbage_is_freed(void) {
  make_linked_garbage();
  wipe_dead_stack();
  GC_gcollect();
  size_t freed = count_freed_garbage();
  if (freed < GARBAGE_COUNT / 2)
    fail("a collection freed only %zu of %d dead objects", freed, GARBAGE_COUNT);
}

int main(int argc, char **argv) {
  make_plan(argc, argv);
  prepare_cycles();
  GC_set_all_interior_pointers(plan.has[INTERIOR_POINTERS]);
  GC_set_java_finalization(1);
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_INIT();
  prepare_node_kinds();
  prepare_herds();
  prepare_keys();
  prepare_signals();
  prepare_workers();
  build_shelves();
  build_ballast();

  run_lanes();

  check_kinds_of_cycles();
  report_moves();
  if (plan.cycles != UNFORCED)
    check_that_automatic_collections_free();
  check_that_garbage_is_freed();
  check_shelves();
  check_ballast();
  check_resurrected_node();
  printf("%lu collections\npassed\n", (unsigned long)GC_get_gc_no());
  return 0;
}
