/* tansu_step, and Boehm's calls for incremental collection. */
#include "places.h"

static int short_step(void) {
  return tansu_step(50);
}

static void step_to_the_end(int (*step)(void)) {
  clear_stack();
  for (size_t steps = 0; step(); steps++)
    CHECK_LT(steps, MOST_STEPS);
}

static void check_steps_finish_a_cycle(int (*step)(void)) {
  start_tracking_small_places();
  struct batch *batch = plant_young_objects();
  enter_cycle();
  size_t before = tansu_collections(TANSU_CONCURRENT);
  for (size_t i = 0; i < BATCH; i++) {
    move_to_other_place(i);
    clear_stack();
    step();
  }
  step_to_the_end(step);
  if (expected_kind == TANSU_CONCURRENT)
    CHECK_EQ(tansu_collections(TANSU_CONCURRENT), before + 1);
  check_survival(batch);
}

CASE(steps_finish_a_cycle_with_no_allocation) {
  check_steps_finish_a_cycle(short_step);
}

CASE(collect_a_little_finishes_a_cycle_with_no_allocation) {
  check_steps_finish_a_cycle(GC_collect_a_little);
}

CASE(steps_do_nothing_just_after_a_collection) {
  start();
  step_to_the_end(short_step);
  GC_word before = GC_get_gc_no();
  for (int i = 0; i < 100; i++) {
    CHECK_EQ(tansu_step(1000), 0);
    CHECK_EQ(GC_collect_a_little(), 0);
  }
  CHECK_EQ(GC_get_gc_no(), before);
}

CASE(step_may_be_the_first_call) {
  CHECK_EQ(tansu_step(1000), 0);
  hold_and_collect();
}

CASE(extreme_budgets_are_safe) {
  start_tracking_small_places();
  struct batch *batch = leave_work_pending();
  tansu_step(0);
  check_survival(batch);
  batch = leave_work_pending();
  CHECK_EQ(tansu_step(~0U), 0);
  check_survival(batch);
}

CASE(no_collection_ends_while_disabled) {
  start_tracking_small_places();
  struct batch *batch = leave_work_pending();
  GC_disable();
  GC_word before = GC_get_gc_no();
  make_garbage(4 * MIB);
  move_objects();
  step_to_the_end(short_step);
  step_to_the_end(GC_collect_a_little);
  CHECK_EQ(GC_get_gc_no(), before);
  GC_enable();
  check_survival(batch);
}

CASE(cycle_begins_on_request_in_incremental_mode) {
  start_tracking_small_places();
  GC_enable_incremental();
  CHECK_EQ(GC_is_incremental_mode(), tracking != UNTRACKED);
  CHECK_EQ(GC_incremental_protection_needs(), GC_PROTECTS_NONE);
  GC_gcollect();
  struct batch *batch = plant_young_objects();
  struct batch *garbage = place_objects(NULL);
  GC_word before = GC_get_gc_no();
  GC_start_incremental_collection();
  step_to_the_end(GC_collect_a_little);
  bool may_begin = GC_is_incremental_mode() && !variable_is("TANSU_CYCLES", "full");
  CHECK_EQ(GC_get_gc_no(), before + may_begin);
  check_alive(batch);
  if (may_begin)
    check_freed(garbage);
}

CASE(kinds_add_up_to_the_count_of_collections) {
  start_tracking_small_places();
  GC_gcollect();
  GC_word uncounted = GC_get_gc_no() - tansu_collections(TANSU_FULL) - count_partial_collections();
  CHECK_LE(uncounted, 1); /* Boehm's collection at initialization */
  check_writes_are_seen();
  GC_gcollect();
  CHECK_EQ(tansu_collections(TANSU_FULL) + count_partial_collections() + uncounted, GC_get_gc_no());
  CHECK_EQ(tansu_collections((tansu_collection_kind)3), 0);
  CHECK_EQ(tansu_collections((tansu_collection_kind)-1), 0);
}

static int never_stop(void) {
  return 0;
}

CASE(stop_function_means_full_collections) {
  start_tracking_small_places();
  struct batch *batch = leave_work_pending();
  GC_set_stop_func(never_stop);
  check_survival(batch);
  check_writes_with_full_collections();
}

static NOINLINE void make_debugging_object(void) {
  hang_on_chain(0, GC_debug_malloc(32, GC_EXTRAS));
}

CASE(debugging_objects_mean_full_collections) {
  start_tracking_small_places();
  struct batch *batch = leave_work_pending();
  make_debugging_object();
  check_survival(batch);
  check_writes_with_full_collections();
}
