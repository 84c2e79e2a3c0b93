/* Roots outside the stacks: data segments, added ranges, and the root hook. */
#include "support/support.h"

static void *initialized_slots[GROUP_SIZE] = {holders};

static void **new_range(void) {
  return map_memory(sizeof holders);
}

static void add_range(void **range) {
  GC_add_roots(range, range + GROUP_SIZE);
}

static struct group *hold_in_added_range(void **range) {
  add_range(range);
  return hold_in(range);
}

CASE(program_data_is_a_root) {
  GC_INIT();
  struct group *zeroed = hold_in(holders);
  CHECK_KEPT(zeroed);
  CHECK_KEPT(hold_in(initialized_slots));
  drop_holders();
  CHECK_FREED(zeroed);
}

CASE(undeclared_memory_is_no_root) {
  GC_INIT();
  CHECK_FREED(hold_in(new_range()));
  CHECK_FREED(hold_in(malloc(sizeof holders)));
}

static void *load_plugin(void *(*load)(const char *, int)) {
  const char *path = getenv("PLUGIN");
  if (path == NULL)
    FAIL("set PLUGIN to a library built from support/plugin.c");
  void *plugin = load(path, RTLD_NOW);
  if (plugin == NULL)
    FAIL("%s", dlerror());
  return plugin;
}

static void check_plugin_roots(void *(*load)(const char *, int)) {
  GC_INIT();
  for (int round = 0; round < 2; round++) {
    collect();
    void *plugin = load_plugin(load);
    struct group *zeroed = hold_in(dlsym(plugin, "plugin_zeroed"));
    CHECK_KEPT(zeroed);
    CHECK_KEPT(hold_in(dlsym(plugin, "plugin_initialized")));
    CHECK_EQ(dlclose(plugin), 0);
    CHECK_FREED(zeroed);
  }
}

CASE(library_is_a_root_while_loaded) {
  check_plugin_roots(dlopen);
}

CASE(library_is_a_root_after_the_dlopen_wrapper) {
  check_plugin_roots(GC_dlopen);
  CHECK(GC_dlopen("/no/such/library.so", RTLD_NOW) == NULL);
  CHECK_CONTAINS(dlerror(), "/no/such/library.so");
  CHECK(!GC_is_disabled());
}

static char *plugin_slots;
static bool plugin_section_offered;

static int all_but_the_plugin(const char *name, void *start, size_t size) {
  if (strstr(name, "plugin") == NULL)
    return 1;
  if (plugin_slots >= (char *)start && plugin_slots < (char *)start + size)
    plugin_section_offered = true;
  return 0;
}

CASE(callback_chooses_among_libraries) {
  GC_INIT();
  plugin_slots = dlsym(load_plugin(dlopen), "plugin_zeroed");
  GC_register_has_static_roots_callback(all_but_the_plugin);
  CHECK_FREED(hold_in(plugin_slots));
  CHECK(plugin_section_offered);
  CHECK_KEPT(hold_in(holders));
  GC_register_has_static_roots_callback(NULL);
  CHECK_KEPT(hold_in(plugin_slots));
}

CASE(only_library_data_is_a_temporary_root) {
  GC_INIT();
  void *library_data = dlsym(load_plugin(dlopen), "plugin_zeroed");
  void **range = new_range();
  add_range(range);
  collect();
  CHECK(GC_is_tmp_root(library_data));
  CHECK(!GC_is_tmp_root(range));
  CHECK(!GC_is_tmp_root(new_range()));
}

CASE(no_dls_leaves_out_every_data_segment) {
  GC_set_no_dls(1);
  GC_INIT();
  CHECK_EQ(GC_get_no_dls(), 1);
  CHECK_FREED(hold_in(holders));
  CHECK_FREED(hold_in(dlsym(load_plugin(dlopen), "plugin_zeroed")));
  CHECK_KEPT(hold_in_added_range(initialized_slots));
  CHECK_KEPT(hold_in(GC_malloc_uncollectable(sizeof holders)));
}

CASE(collector_tables_survive_without_data_segments) {
  GC_set_no_dls(1);
  GC_set_finalize_on_demand(1);
  GC_INIT();
  GC_clear_roots();
  drop_finalizable(count_finalized);
  for (int i = 0; i < 3; i++)
    check_collector_works();
  collect_and_finalize();
  CHECK_GE(finalized, NEARLY_ALL);
}

CASE(added_range_is_a_root_until_removed) {
  GC_INIT();
  void **range = new_range();
  struct group *group = hold_in_added_range(range);
  CHECK_KEPT(group);
  GC_remove_roots(range, range + GROUP_SIZE);
  CHECK_FREED(group);
  CHECK_EQ(munmap(range, sizeof holders), 0);
  check_collector_works();
}

CASE(range_may_be_added_before_init) {
  void **range = new_range();
  add_range(range);
  GC_INIT();
  CHECK_KEPT(hold_in(range));
}

CASE(range_may_be_unaligned_empty_or_one_word) {
  GC_INIT();
  void **range = (void **)map_memory(2 * sizeof holders) + 1;
  GC_add_roots((char *)range - 3, (char *)(range + GROUP_SIZE) + 3);
  CHECK_KEPT(hold_in(range));
  void **words = new_range();
  GC_add_roots(words, words);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_add_roots(&words[i], &words[i + 1]);
  CHECK_KEPT(hold_in(words));
}

CASE(range_added_twice_is_removed_once) {
  GC_INIT();
  void **range = new_range();
  GC_add_roots(range, range + 10);
  add_range(range);
  struct group *group = hold_in_added_range(range);
  CHECK_KEPT(group);
  GC_remove_roots(range, range + GROUP_SIZE);
  CHECK_FREED(group);
}

CASE(removal_takes_only_ranges_wholly_inside) {
  GC_INIT();
  void **first = map_memory(6 * sizeof holders);
  void **second = first + 2 * GROUP_SIZE;
  void **third = first + 4 * GROUP_SIZE;
  struct group *inside[] = {hold_in_added_range(first), hold_in_added_range(second)};
  struct group *straddling = hold_in_added_range(third);
  GC_remove_roots(first, third + GROUP_SIZE / 2);
  CHECK_FREED(inside[0]);
  CHECK_FREED(inside[1]);
  CHECK_KEPT(straddling);
}

/* Guile adds one for each compiled file. */
CASE(a_thousand_ranges) {
  GC_INIT();
  struct group *group = new_group();
  void **slots = map_memory(2000 * sizeof *slots);
  for (size_t i = 0; i < 2000; i += 2) {
    GC_add_roots(&slots[i], &slots[i + 1]);
    slots[i] = new_witness(group);
  }
  CHECK_KEPT(group);
}

CASE(clear_roots_forgets_added_ranges) {
  GC_INIT();
  struct group *forgotten = hold_in_added_range(new_range());
  GC_clear_roots();
  CHECK_FREED(forgotten);
  CHECK_KEPT(hold_in_added_range(new_range()));
  /* Data segments are found again at each collection. */
  CHECK_KEPT(hold_in(holders));
}

CASE(excluded_data_is_no_root) {
  GC_INIT();
  static void *slots[3][GROUP_SIZE];
  GC_exclude_static_roots(slots[1], slots[2]);
  CHECK_KEPT(hold_in(slots[0]));
  CHECK_FREED(hold_in(slots[1]));
  CHECK_KEPT(hold_in(slots[2]));
}

CASE(exclusion_applies_to_added_ranges) {
  GC_INIT();
  void **range = new_range();
  GC_exclude_static_roots(range, range + GROUP_SIZE);
  CHECK_FREED(hold_in_added_range(range));
}

CASE(exclusions_can_be_cleared) {
  GC_INIT();
  GC_exclude_static_roots(holders, holders + GROUP_SIZE);
  CHECK_FREED(hold_in(holders));
  GC_clear_exclusion_table();
  /* Boehm crashes if it collects while the table is empty. */
  GC_exclude_static_roots(initialized_slots, initialized_slots + GROUP_SIZE);
  CHECK_KEPT(hold_in(holders));
}

static GC_push_other_roots_proc previous_hook;
static void (*push_range)(void *, void *);
static void **hooked_range;

static void push_hooked_range(void) {
  push_range(hooked_range, hooked_range + GROUP_SIZE);
  previous_hook();
}

static void install_hook(void (*push)(void *, void *)) {
  GC_INIT();
  push_range = push;
  hooked_range = new_range();
  previous_hook = GC_get_push_other_roots();
  CHECK(previous_hook != NULL);
  GC_set_push_other_roots(push_hooked_range);
  CHECK(GC_get_push_other_roots() == push_hooked_range);
}

static void check_hook(void (*push)(void *, void *)) {
  install_hook(push);
  void *slots[GROUP_SIZE];
  CHECK_KEPT(hold_in(slots));
  KEEP_ALIVE(slots);
  FILL_HOLDERS(GC_malloc(32));
  struct group *children = hold_in_word(1);
  memcpy(hooked_range, holders, sizeof holders);
  drop_holders();
  CHECK_KEPT(children);
  GC_set_push_other_roots(previous_hook);
  CHECK_FREED(children);
}

CASE(hook_pushes_a_range) {
  check_hook(GC_push_all);
}

CASE(hook_pushes_a_range_eagerly) {
  check_hook(GC_push_all_eager);
}

static void push_whole(void *start, void *end) {
  GC_push_conditional(start, end, 1);
}

CASE(hook_pushes_a_range_conditionally) {
  check_hook(push_whole);
}

static void push_copy(void *start, void *end) {
  void *copy[GROUP_SIZE];
  memcpy(copy, start, (size_t)((char *)end - (char *)start));
  GC_push_all_eager(copy, copy + GROUP_SIZE);
  filled(copy, 0, sizeof copy);
}

CASE(eager_push_reads_the_range_at_once) {
  check_hook(push_copy);
}

CASE(eager_push_accepts_interior_pointers_like_a_stack) {
  GC_set_all_interior_pointers(0);
  install_hook(GC_push_all_eager);
  CHECK_KEPT(hold_displaced(hooked_range, 20));
}

static void push_odd_ranges(void *start, void *end) {
  GC_push_all(start, start);
  GC_push_all_eager(NULL, NULL);
  GC_push_all(start, (char *)end + 5);
}

CASE(hook_may_push_empty_and_unaligned_ranges) {
  check_hook(push_odd_ranges);
}

static void push_finalizer_tables(void *start UNUSED, void *end UNUSED) {
  GC_push_finalizer_structures();
}

CASE(pushing_finalizer_tables_keeps_the_data_but_not_the_objects) {
  install_hook(push_finalizer_tables);
  struct group *data = new_group();
  FILL_HOLDERS(GC_malloc(16));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_register_finalizer(holders[i], count_finalized, new_witness(data), NULL, NULL);
  CHECK_KEPT(data);
  drop_holders();
  collect_and_finalize();
  CHECK_GE(finalized, NEARLY_ALL);
}
