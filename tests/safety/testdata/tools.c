/* Ordinary programs, which the driver runs under gdb, valgrind and AddressSanitizer. */
#include "safety.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

/* The collector will scan words that were never written, and the gaps between variables. */
static NOINLINE void collect_below_unwritten_stack(void) {
  char unwritten[KIB];
  KEEP_ALIVE(&unwritten[0]);
  hold_and_collect();
}

CASE(one_thread) {
  for (int i = 0; i < BATCH; i++)
    GC_register_finalizer(new_object(), count_finalized, NULL, NULL, NULL);
  char *text = GC_strdup("kept");
  text = GC_realloc(text, MIB);
  GC_free(GC_malloc(100));
  make_garbage(4 * MIB);
  collect_below_unwritten_stack();
  GC_invoke_finalizers();
  CHECK_GT(finalized, BATCH / 2);
  CHECK_CONTAINS(text, "kept");
}

CASE(several_threads) {
  while_paused(REGISTERED, hold_and_pause, collect_below_unwritten_stack);
  run_thread(REGISTERED, collect_below_unwritten_stack);
}

#ifdef __SANITIZE_ADDRESS__

static NOINLINE void hold_on_fake_stack(void (*meanwhile)(void)) {
  void *volatile places[BATCH];
  CHECK(__asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), (void *)places, NULL, NULL) != NULL);
  struct batch *batch = place_objects(places);
  meanwhile();
  check_alive(batch);
}

CASE(fake_stack_of_the_collecting_thread) {
  hold_on_fake_stack(collect);
}

static void pause_on_fake_stack(void) {
  hold_on_fake_stack(pause_thread);
}

CASE(fake_stack_of_a_stopped_thread) {
  while_paused(REGISTERED, pause_on_fake_stack, collect);
}

#endif
