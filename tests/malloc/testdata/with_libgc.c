/* A program that also links libgc, and narrows what that collector sees as far as it can. */
#define GC_NO_THREAD_REDIRECTS
#include <gc.h>
#include <gc_mark.h>

#include "blocks.h"

#include <stdatomic.h>

static int GC_CALLBACK no_static_roots(UNUSED const char *name, UNUSED void *start, UNUSED size_t size) {
  return 0;
}

static volatile uintptr_t words[BATCH];

static void start_narrowly(void) {
  GC_set_all_interior_pointers(0);
  GC_set_no_dls(1);
  GC_register_has_static_roots_callback(no_static_roots);
  GC_INIT();
  GC_clear_roots();
  GC_exclude_static_roots((void *)words, (void *)(words + BATCH));
  GC_set_max_heap_size(4 * MIB);
}

static void keep_tagged_interior(size_t index, char *block) {
  words[index] = (uintptr_t)(block + 24) | 0xabcdull << 48;
}

CASE(settings_narrow_nothing) {
  start_narrowly();
  struct batch batch = place_blocks(keep_tagged_interior);
  GC_gcollect();
  check_survival(&batch);
}

CASE(disabling_libgc_does_not_stop_reclaiming) {
  start_narrowly();
  GC_disable();
  hold_and_collect();
}

static void check_kept_in(void *object) {
  struct batch batch = place_in(object);
  GC_gcollect();
  check_survival(&batch);
  KEEP_ALIVE(object);
}

CASE(objects_of_every_kind_are_roots) {
  start_narrowly();
  check_kept_in(GC_malloc(BATCH * sizeof(void *)));
  check_kept_in(GC_malloc_atomic(BATCH * sizeof(void *)));
  check_kept_in(GC_malloc_uncollectable(MIB));
}

CASE(the_heaps_are_apart) {
  GC_INIT();
  GC_gcollect();
  GC_word collections = GC_get_gc_no();
  CHECK_EQ(GC_base(malloc(100)), NULL);
  await_collection();
  CHECK_EQ(GC_get_gc_no(), collections);
}

static atomic_bool done;

static void collect_libgc_until_done(void) {
  while (!done) {
    void **object = GC_malloc(sizeof *object);
    *object = filled(100, KEPT_BYTE);
    GC_gcollect();
    check_filled(*object, 100, KEPT_BYTE);
    free(*object);
    usleep(100);
  }
}

/* Each collector must be able to stop a thread that is inside the other. */
CASE(both_collect_at_once) {
  GC_INIT();
  pthread_t threads[] = {start_thread(collect_libgc_until_done), start_thread(act_as_guest)};
  host_guest();
  for (int i = 0; i < 5; i++) {
    KEEP_ALIVE(GC_malloc(100));
    hold_and_collect();
  }
  CHECK_SUCCEEDS(run_in_child(hold_and_collect));
  done = true;
  join_thread(threads[0]);
  join_thread(threads[1]);
}

static void GC_CALLBACK allocate_in_hook(void) {
  for (int i = 0; i < 1000; i++)
    filled(1000, LEAKED_BYTE);
}

static void idle_in_libgc(void) {
  KEEP_ALIVE(GC_malloc(100));
  hold_during(pause_thread);
}

/* A root hook runs while libgc has the other threads stopped. */
CASE(malloc_in_a_root_hook, .not_under_stress = "is slow") {
  GC_INIT();
  pthread_t thread = start_thread(idle_in_libgc);
  wait_for(&paused);
  GC_set_push_other_roots(allocate_in_hook);
  for (int i = 0; i < 50; i++)
    GC_gcollect();
  sem_post(&resumed);
  join_thread(thread);
}
