/* The GC_* environment variables. They are read at initialization, so a program may set them
 * itself. Those about leaks are in debug.c. */
#include "support/support.h"

static void init_with(const char *name, const char *value) {
  setenv(name, value, 1);
  GC_INIT();
}

static struct outcome run_with(const char *name, const char *value, void (*function)(void)) {
  setenv(name, value, 1);
  struct outcome outcome = CHECK_SUCCEEDS(run_in_child(function));
  unsetenv(name);
  return outcome;
}

struct size_text {
  const char *text;
  size_t bytes;
};

static const struct size_text boehm_sizes[] = {
    {"50000000", 50000000}, {"65536k", 64 * MIB}, {"65536K", 64 * MIB}, {"512m", 512 * MIB},
    {"100M", 100 * MIB},    {"1g", GIB},          {"2G", 2 * GIB},      {"5G", 5 * GIB}};

static const struct size_text typed_sizes[] = {
    {"1.5GiB", 1536 * MIB}, {"0.5g", 512 * MIB},  {"64MB", 64 * MIB},  {"64mb", 64 * MIB},
    {"64Mi", 64 * MIB},     {"64 MiB", 64 * MIB}, {" 64m ", 64 * MIB}, {"50000000B", 50000000}};

static size_t expected_bytes;

static void check_initial_size(void) {
  GC_INIT();
  CHECK_GE(GC_get_heap_size(), expected_bytes * 0.95);
  CHECK_LE(GC_get_heap_size(), expected_bytes + 8 * MIB);
  CHECK_LT(resident_bytes(), expected_bytes / 50 + 16 * MIB);
}

static void check_maximum_size(void) {
  GC_INIT();
  CHECK(!GC_expand_hp(expected_bytes + 4 * MIB));
  CHECK(GC_expand_hp(expected_bytes / 10 * 8));
}

static void check_sizes(const struct size_text *sizes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    printf("trying \"%s\"\n", sizes[i].text);
    expected_bytes = sizes[i].bytes;
    CHECK_EMPTY(run_with("GC_INITIAL_HEAP_SIZE", sizes[i].text, check_initial_size).err);
    CHECK_EMPTY(run_with("GC_MAXIMUM_HEAP_SIZE", sizes[i].text, check_maximum_size).err);
  }
}

CASE(heap_sizes_take_a_suffix) {
  check_sizes(boehm_sizes, COUNT_OF(boehm_sizes));
}

CASE(heap_sizes_read_as_people_type_them, .tansu_only = "Boehm takes one letter at most") {
  check_sizes(typed_sizes, COUNT_OF(typed_sizes));
}

CASE(initial_size_puts_off_collection, .not_under_stress = COUNTS_COLLECTIONS) {
  init_with("GC_INITIAL_HEAP_SIZE", "256M");
  CHECK_EQ(collections_during(64 * MIB), 0);
}

CASE(maximum_size_limits_allocation, .not_under_stress = TOO_BIG) {
  init_with("GC_MAXIMUM_HEAP_SIZE", "16M");
  GC_set_warn_proc(GC_ignore_warn_proc);
  make_garbage(64 * MIB, 1000);
  CHECK(GC_malloc(17 * MIB) == NULL);
  CHECK_LE(GC_get_heap_size(), 16 * MIB);
}

CASE(initial_size_above_the_maximum_still_starts, .tansu_only = "Boehm exits") {
  setenv("GC_MAXIMUM_HEAP_SIZE", "16M", 1);
  init_with("GC_INITIAL_HEAP_SIZE", "64M");
  check_collector_works();
}

static void check_defaults_hold(void) {
  GC_INIT();
  CHECK_LE(GC_get_heap_size(), 16 * MIB);
  CHECK_EQ(GC_get_free_space_divisor(), 3);
  CHECK_EQ(GC_get_full_freq(), 19);
  CHECK_EQ(GC_get_time_limit(), GC_TIME_UNLIMITED);
  CHECK(GC_malloc_atomic(32 * MIB) != NULL);
  check_collector_works();
}

static void check_one_line_names(const char *name, const char *value) {
  printf("trying %s=%s\n", name, value);
  char *complaint = run_with(name, value, check_defaults_hold).err;
  CHECK_CONTAINS(complaint, name);
  CHECK_CONTAINS(complaint, value);
  CHECK_EQ(count_lines(complaint), 1);
}

CASE(unreadable_value_gets_one_line_that_names_the_variable,
     .tansu_only = "Boehm names no variable") {
  static const char *const bad_sizes[] = {
      "lots", "12x", "-5m", "1.2.3G", "M", "%s%n", "99999999999999999999999", "99999999999G"};
  for (size_t i = 0; i < COUNT_OF(bad_sizes); i++) {
    check_one_line_names("GC_INITIAL_HEAP_SIZE", bad_sizes[i]);
    check_one_line_names("GC_MAXIMUM_HEAP_SIZE", bad_sizes[i]);
  }
  static const char *const counts[] = {"GC_MARKERS", "GC_NPROCS", "GC_FREE_SPACE_DIVISOR",
                                       "GC_FULL_FREQUENCY", "GC_PAUSE_TIME_TARGET"};
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    check_one_line_names(counts[i], "many");
    check_one_line_names(counts[i], "-2");
  }
  check_one_line_names("GC_FREE_SPACE_DIVISOR", "0");
  check_one_line_names("GC_LOG_FILE", "/no/such/folder/log");
}

static void print_helper_count(void) {
  GC_INIT();
  GC_start_mark_threads();
  printf("%d", GC_get_parallel());
}

CASE(markers_and_processors_set_the_helper_count) {
  CHECK_EQ(atoi(run_with("GC_MARKERS", "3", print_helper_count).out), 2);
  CHECK_EQ(atoi(run_with("GC_NPROCS", "4", print_helper_count).out), 3);
  CHECK_EQ(atoi(run_with("GC_NPROCS", "1", print_helper_count).out), 0);
  setenv("GC_NPROCS", "4", 1);
  CHECK_EQ(atoi(run_with("GC_MARKERS", "1", print_helper_count).out), 0);
}

CASE(dont_gc) {
  init_with("GC_DONT_GC", "1");
  CHECK(GC_is_disabled());
  CHECK_KEPT(new_garbage_group());
  CHECK_EQ(collections_during(16 * MIB), 0);
}

CASE(interior_pointers_override_the_program) {
  GC_set_all_interior_pointers(0);
  init_with("GC_ALL_INTERIOR_POINTERS", "1");
  CHECK_EQ(GC_get_all_interior_pointers(), 1);
  CHECK_KEPT(hold_displaced(GC_malloc_uncollectable(sizeof holders), 24));
}

CASE(tuning_values_reach_the_settings) {
  setenv("GC_FREE_SPACE_DIVISOR", "9", 1);
  setenv("GC_FULL_FREQUENCY", "4", 1);
  setenv("GC_PAUSE_TIME_TARGET", "25", 1);
  setenv("GC_FORCE_UNMAP_ON_GCOLLECT", "1", 1);
  init_with("GC_USE_ENTIRE_HEAP", "1");
  CHECK_EQ(GC_get_free_space_divisor(), 9);
  CHECK_EQ(GC_get_full_freq(), 4);
  CHECK_EQ(GC_get_time_limit(), 25);
  CHECK_EQ(GC_get_force_unmap_on_gcollect(), 1);
  CHECK_EQ(GC_use_entire_heap, 1);
}

CASE(forced_unmapping_is_turned_off_by_zero) {
  GC_set_force_unmap_on_gcollect(1);
  init_with("GC_FORCE_UNMAP_ON_GCOLLECT", "0");
  CHECK_EQ(GC_get_force_unmap_on_gcollect(), 0);
}

CASE(incremental_mode_can_be_forbidden) {
  init_with("GC_DISABLE_INCREMENTAL", "1");
  GC_enable_incremental();
  CHECK(!GC_is_incremental_mode());
}

static void collect_ten_times(void) {
  GC_INIT();
  for (int i = 0; i < 10; i++)
    GC_gcollect();
}

CASE(variables_for_other_designs_are_accepted_silently) {
  setenv("GC_UNMAP_THRESHOLD", "0", 1);
  setenv("GC_LARGE_ALLOC_WARN_INTERVAL", "1000", 1);
  setenv("GC_NO_BLACKLIST_WARNING", "1", 1);
  CHECK_EMPTY(run_with("GC_RETRY_SIGNALS", "0", collect_ten_times).err);
}

CASE(statistics_are_logged_for_each_collection) {
  struct outcome plain = run_with("GC_PRINT_STATS", "1", collect_ten_times);
  CHECK_GE(count_lines(plain.err), 10);
  CHECK_EMPTY(plain.out);
  struct outcome verbose = run_with("GC_PRINT_VERBOSE_STATS", "1", collect_ten_times);
  CHECK_GE(count_lines(verbose.err), count_lines(plain.err));
}

static void collect_and_print(void) {
  collect_ten_times();
  GC_printf("to stdout\n");
  GC_err_printf("to stderr\n");
  GC_log_printf("to the log\n");
}

CASE(log_file_takes_all_output_and_is_appended_to) {
  unlink("gc.log");
  setenv("GC_PRINT_STATS", "1", 1);
  for (size_t runs = 1; runs <= 2; runs++) {
    struct outcome outcome = run_with("GC_LOG_FILE", "gc.log", collect_and_print);
    CHECK_EMPTY(outcome.out);
    CHECK_EMPTY(outcome.err);
    char *log = read_file("gc.log");
    CHECK_GE(count_lines(log), 13 * runs);
    CHECK_EQ(count_occurrences(log, "to std"), 2 * runs);
    CHECK_EQ(count_occurrences(log, "to the log"), runs);
  }
}

CASE(log_file_can_take_the_log_alone) {
  unlink("gc.log");
  setenv("GC_ONLY_LOG_TO_FILE", "1", 1);
  struct outcome outcome = run_with("GC_LOG_FILE", "gc.log", collect_and_print);
  CHECK_EQ(strcmp(outcome.out, "to stdout\n"), 0);
  CHECK_EQ(strcmp(outcome.err, "to stderr\n"), 0);
  CHECK_EQ(strcmp(read_file("gc.log"), "to the log\n"), 0);
}

static void add_holders_and_collect(void) {
  GC_INIT();
  GC_add_roots(holders[0], (char *)holders[0] + 8);
  collect_ten_times();
}

CASE(regular_dumps_come_with_each_collection) {
  holders[0] = map_memory(8);
  char *dumps = run_with("GC_DUMP_REGULARLY", "1", add_holders_and_collect).out;
  CHECK_GE(count_occurrences(dumps, address_text(holders[0])), 10);
}

CASE(address_map_comes_with_each_collection) {
  char *maps = run_with("GC_PRINT_ADDRESS_MAP", "1", collect_ten_times).err;
  CHECK_GE(count_occurrences(maps, "[stack]"), 10);
}
