/* What the settings choose when no kind of collection is forced. */
#include "places.h"

CASE(small_heap_gets_full_collections_and_no_helper_or_descriptor) {
  read_setup();
  start_collector();
  CHECK_EQ(GC_is_incremental_mode(), tracking == MANUAL);
  for (int i = 0; i < 4; i++)
    check_garbage_is_freed();
  CHECK_EQ(count_partial_collections(), 0);
  CHECK_EQ(count_threads(), 1);
  CHECK_NE(system("ls -l /proc/$PPID/fd | grep -q -e userfaultfd -e pagemap"), 0);
}

/* Live data keeps growing, so a major collection must come, and none of 48 MB takes a millisecond. */
static void check_majors_are_concurrent(void) {
  CHECK_EQ(GC_is_incremental_mode(), tracking != UNTRACKED);
  add_live_data();
  make_small_places();
  struct batch *batch = plant_young_objects();
  size_t full_before = tansu_collections(TANSU_FULL);
  size_t concurrent_before = tansu_collections(TANSU_CONCURRENT);
  while (tansu_collections(TANSU_FULL) == full_before && tansu_collections(TANSU_CONCURRENT) == concurrent_before) {
    CHECK_LT(GC_get_heap_size(), GIB);
    build_chain();
    move_objects();
  }
  CHECK_EQ(tansu_collections(TANSU_CONCURRENT) - concurrent_before, tracking != UNTRACKED);
  check_alive(batch);
}

CASE(time_limit_makes_majors_concurrent) {
  start();
  GC_enable_incremental();
  GC_set_time_limit(1);
  check_majors_are_concurrent();
}

CASE(variables_make_majors_concurrent) {
  setenv("GC_ENABLE_INCREMENTAL", "1", 1);
  setenv("GC_PAUSE_TIME_TARGET", "1", 1);
  start();
  check_majors_are_concurrent();
}

CASE(incremental_mode_can_be_forbidden) {
  setenv("GC_DISABLE_INCREMENTAL", "1", 1);
  start_tracking_small_places();
  GC_enable_incremental();
  CHECK(!GC_is_incremental_mode());
  check_writes_are_seen();
}

static void check_complaint_about(const char *variable) {
  read_setup();
  setenv(variable, "sometimes", 1);
  capture_stderr();
  start_with_chain();
  check_garbage_is_freed();
  const char *complaint = captured_stderr();
  CHECK_CONTAINS(complaint, variable);
  CHECK_CONTAINS(complaint, "sometimes");
  CHECK_EQ(strchr(complaint, '\n'), complaint + strlen(complaint) - 1);
}

CASE(bad_kind_of_cycles_is_named) {
  check_complaint_about("TANSU_CYCLES");
}

CASE(bad_way_of_tracking_is_named) {
  check_complaint_about("TANSU_TRACKING");
}

CASE(statistics_name_the_kind) {
  setenv("GC_PRINT_STATS", "1", 1);
  setenv("TANSU_CYCLES", "minor", 1);
  capture_stderr();
  start_tracking_small_places();
  CHECK_EQ(strstr(captured_stderr(), " (minor): ") != NULL, tracking != UNTRACKED);
}
