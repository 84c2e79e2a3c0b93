/* Starting, forbidding, abandoning and observing collections. */
#include "support/support.h"

#include "tracking.h"

static int never_stop(void) {
  return 0;
}

static int always_stop(void) {
  return 1;
}

CASE(init_may_be_repeated) {
  CHECK(!GC_is_init_called());
  GC_init();
  CHECK(GC_is_init_called());
  struct group *group = hold_in(holders);
  GC_init();
  CHECK_KEPT(group);
}

CASE(deinit_may_be_repeated) {
  GC_INIT();
  check_collector_works();
  GC_deinit();
  CHECK(!GC_is_init_called());
  GC_deinit();
  CHECK(!GC_is_init_called());
}

CASE(version_is_the_one_that_the_headers_give) {
  CHECK_EQ(GC_get_version(), GC_VERSION_MAJOR << 16 | GC_VERSION_MINOR << 8 | GC_VERSION_MICRO);
  CHECK_EQ(GC_get_version() >> 8, 0x0802);
}

CASE(collecting_initializes) {
  GC_gcollect();
  CHECK(GC_is_init_called());
}

CASE(no_collection_at_init_on_request) {
  GC_set_dont_precollect(1);
  CHECK_EQ(GC_get_dont_precollect(), 1);
  GC_INIT();
  CHECK_EQ(GC_get_gc_no(), 0);
}

CASE(each_explicit_collection_counts_once) {
  GC_INIT();
  GC_word before = GC_get_gc_no();
  GC_gcollect();
  CHECK_EQ(GC_get_gc_no(), before + 1);
  GC_gcollect_and_unmap();
  CHECK_EQ(GC_get_gc_no(), before + 2);
  CHECK_EQ(GC_try_to_collect(never_stop), 1);
  CHECK_EQ(GC_get_gc_no(), before + 3);
}

CASE(disabling_nests_and_overrides_explicit_calls) {
  GC_INIT();
  CHECK(!GC_is_disabled());
  GC_disable();
  GC_disable();
  GC_enable();
  CHECK(GC_is_disabled());
  GC_word before = GC_get_gc_no();
  struct group *garbage = new_garbage_group();
  CHECK_KEPT(garbage);
  GC_gcollect_and_unmap();
  CHECK_EQ(GC_try_to_collect(never_stop), 0);
  make_garbage(32 * MIB, 200);
  CHECK_EQ(GC_collect_a_little(), 0);
  CHECK_EQ(GC_get_gc_no(), before);
  GC_enable();
  CHECK(!GC_is_disabled());
  CHECK_FREED(garbage);
}

CASE(automatic_collection_can_be_turned_off_alone, .not_under_stress = COUNTS_COLLECTIONS) {
  GC_INIT();
  CHECK(!GC_get_disable_automatic_collection());
  GC_set_disable_automatic_collection(1);
  CHECK(GC_get_disable_automatic_collection());
  CHECK_EQ(collections_during(64 * MIB), 0);
  CHECK_FREED(new_garbage_group());
  GC_set_disable_automatic_collection(0);
  CHECK_GT(collections_during(256 * MIB), 0);
}

static int questions, stop_at;

static int stop_later(void) {
  return ++questions >= stop_at;
}

CASE(abandoned_collection_frees_nothing_alive) {
  GC_INIT();
  struct group *group = hold_in(holders);
  struct node *list = new_list(5000);
  GC_word before = GC_get_gc_no();
  CHECK_EQ(GC_try_to_collect(always_stop), 0);
  CHECK_EQ(GC_get_gc_no(), before);
  for (stop_at = 2; stop_at < 1000; stop_at += 1 + stop_at / 4) {
    questions = 0;
    before = GC_get_gc_no();
    int completed = GC_try_to_collect(stop_later);
    CHECK_EQ(completed, questions < stop_at);
    CHECK_EQ(GC_get_gc_no(), before + (GC_word)completed);
    make_garbage(8 * KIB, WITNESS_SIZE);
    make_garbage(8 * KIB, sizeof *list);
    check_list(list, 5000);
    CHECK_EQ(count_survivors(group), GROUP_SIZE);
  }
  CHECK_FREED(new_garbage_group());
}

static bool marking;

static void note_marking(GC_EventType event) {
  marking = event == GC_EVENT_MARK_START;
}

static int stop_while_marking(void) {
  return marking;
}

CASE(collection_can_be_abandoned_while_marking, .not_under_stress = TOO_BIG) {
  GC_INIT();
  struct node *list = new_list(500000);
  GC_set_on_collection_event(note_marking);
  CHECK_EQ(GC_try_to_collect(stop_while_marking), 0);
  make_garbage(4 * MIB, sizeof *list);
  check_list(list, 500000);
}

CASE(default_stop_function_applies_to_gcollect) {
  GC_INIT();
  GC_stop_func original = GC_get_stop_func();
  CHECK_EQ(original(), 0);
  GC_set_stop_func(always_stop);
  CHECK(GC_get_stop_func() == always_stop);
  GC_word before = GC_get_gc_no();
  GC_gcollect();
  make_garbage(32 * MIB, 4000);
  CHECK_EQ(GC_get_gc_no(), before);
  GC_gcollect_and_unmap();
  CHECK_EQ(GC_get_gc_no(), before + 1);
  GC_set_stop_func(original);
  check_collector_works();
}

CASE(collect_a_little_comes_to_an_end) {
  GC_INIT();
  struct node *list = new_list(1000);
  GC_disable();
  make_garbage(128 * MIB, 4000);
  GC_enable();
  GC_word before = GC_get_gc_no();
  for (int steps = 0; GC_collect_a_little(); steps++)
    CHECK_LT(steps, 1000000);
  CHECK_GT(GC_get_gc_no(), before);
  check_list(list, 1000);
}

enum { START_CALLBACK = 100, ROOT_HOOK };

static int events[32];
static size_t event_count;
static GC_push_other_roots_proc previous_hook;

static void note(int event) {
  CHECK_LT(event_count, COUNT_OF(events));
  events[event_count++] = event;
}

static void note_event(GC_EventType event) {
  note((int)event);
}

static void note_start(void) {
  note(START_CALLBACK);
}

static void note_root_hook(void) {
  note(ROOT_HOOK);
  previous_hook();
}

CASE(events_come_in_order) {
  static const int expected[] = {
      GC_EVENT_START,           START_CALLBACK,           GC_EVENT_PRE_STOP_WORLD,
      GC_EVENT_POST_STOP_WORLD, GC_EVENT_MARK_START,      ROOT_HOOK,
      GC_EVENT_MARK_END,        GC_EVENT_PRE_START_WORLD, GC_EVENT_POST_START_WORLD,
      GC_EVENT_RECLAIM_START,   GC_EVENT_RECLAIM_END,     GC_EVENT_END};
  GC_INIT();
  CHECK(GC_get_on_collection_event() == NULL && GC_get_start_callback() == NULL);
  previous_hook = GC_get_push_other_roots();
  GC_set_push_other_roots(note_root_hook);
  GC_set_on_collection_event(note_event);
  GC_set_start_callback(note_start);
  CHECK(GC_get_on_collection_event() == note_event && GC_get_start_callback() == note_start);
  GC_gcollect();
  for (size_t i = 0; i < COUNT_OF(expected); i++)
    CHECK_EQ(events[i], expected[i]);
  GC_set_push_other_roots(previous_hook);
  GC_set_on_collection_event(NULL);
  GC_set_start_callback(NULL);
  GC_gcollect();
  CHECK_EQ(event_count, COUNT_OF(expected));
}

static GC_word starts, ends;

/* These getters take no lock, which is why callbacks may use them. */
static void count_start(void) {
  CHECK_GE(GC_get_total_bytes(), GC_get_bytes_since_gc());
  CHECK_GE(GC_get_heap_size(), GC_get_free_bytes());
  CHECK_GE(GC_get_obtained_from_os_bytes(), GC_get_unmapped_bytes());
  CHECK_EQ(GC_get_expl_freed_bytes_since_gc(), 0);
  CHECK(!GC_is_disabled());
  starts++;
}

static void count_end(GC_EventType event) {
  ends += event == GC_EVENT_END;
}

CASE(automatic_collections_are_announced_too) {
  GC_INIT();
  GC_set_start_callback(count_start);
  GC_set_on_collection_event(count_end);
  GC_word before = GC_get_gc_no();
  while (GC_get_gc_no() < before + 3)
    make_garbage(4 * KIB, 200);
  CHECK_EQ(starts, GC_get_gc_no() - before);
  CHECK_EQ(ends, starts);
}

CASE(collection_time_is_measured_on_request, .not_under_stress = TOO_BIG) {
  GC_INIT();
  struct node *list = new_list(500000);
  collect();
  CHECK_EQ(GC_get_full_gc_total_time(), 0);
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  GC_start_performance_measurement();
  for (int i = 0; i < 1000 && GC_get_full_gc_total_time() < 10; i++)
    collect();
  clock_gettime(CLOCK_MONOTONIC, &end);
  long elapsed_ms = (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000;
  CHECK_GE(GC_get_full_gc_total_time(), 10);
  CHECK_LE(GC_get_full_gc_total_time(), elapsed_ms + 2);
  KEEP_ALIVE(list);
}

/* Stores into old objects through every form of the manual write barrier. */
static void check_stores_with_barriers(void) {
  FILL_HOLDERS(GC_debug_malloc(5 * sizeof(void *), GC_EXTRAS));
  collect();
  struct group *group = new_group();
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    void **old = holders[i];
    GC_start_incremental_collection();
    GC_ptr_store_and_dirty(&old[0], new_witness(group));
    GC_debug_ptr_store_and_dirty(&old[1], new_witness(group));
    GC_change_stubborn(old);
    old[2] = new_witness(group);
    GC_end_stubborn_change(old);
    GC_debug_change_stubborn(old);
    old[3] = new_witness(group);
    GC_debug_end_stubborn_change(old);
    GC_collect_a_little();
  }
  CHECK_KEPT(group);
}

CASE(barrier_calls_store_and_harm_nothing) {
  GC_INIT();
  CHECK(!GC_is_incremental_mode());
  GC_word before = GC_get_gc_no();
  GC_start_incremental_collection();
  CHECK_EQ(GC_get_gc_no(), before);
  check_stores_with_barriers();
}

CASE(program_that_asks_for_incremental_mode_works) {
  CHECK_EQ(GC_get_manual_vdb_allowed(), 0);
  GC_set_manual_vdb_allowed(1);
  CHECK_EQ(GC_get_manual_vdb_allowed(), 1);
  GC_enable_incremental();
  CHECK(GC_is_init_called());
  CHECK(GC_is_incremental_mode());
  check_stores_with_barriers();
  GC_set_manual_vdb_allowed(0);
  CHECK_EQ(GC_get_manual_vdb_allowed(), 0);
}

CASE(incremental_mode_is_on_where_the_kernel_tracks_writes, .tansu_only = "Boehm protects pages instead") {
  GC_enable_incremental();
  CHECK_EQ(GC_is_incremental_mode(), kernel_tracks_writes());
  CHECK_EQ(GC_incremental_protection_needs(), GC_PROTECTS_NONE);
  check_collector_works();
}

CASE(incremental_mode_is_reported_absent_without_tracking, .tansu_only = "the variable is Tansu's") {
  setenv("TANSU_TRACKING", "off", 1);
  setenv("GC_ENABLE_INCREMENTAL", "1", 1);
  GC_enable_incremental();
  CHECK(!GC_is_incremental_mode());
  CHECK_EQ(GC_incremental_protection_needs(), GC_PROTECTS_NONE);
}

CASE(unmapping_collection_keeps_the_heap_usable) {
  GC_set_force_unmap_on_gcollect(1);
  GC_INIT();
  struct group *live = hold_in(holders);
  GC_disable();
  struct group *dead = new_garbage_group();
  make_garbage(16 * MIB, 40000);
  GC_enable();
  clear_stack();
  GC_gcollect_and_unmap();
  CHECK_LE(count_survivors(dead), GROUP_SIZE - NEARLY_ALL);
  CHECK(is_filled(GC_malloc(8 * MIB), 0, 8 * MIB));
  CHECK_KEPT(live);
}
