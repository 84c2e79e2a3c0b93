/* Defaults, settings that are only kept, and the exported variables.
 * The driver builds this twice: reaching the variables through copy relocations, and through the
 * GOT. */
#include "support/support.h"

#include "support/fiber.h"

CASE(defaults) {
  GC_INIT();
  CHECK_EQ(GC_all_interior_pointers, 1);
  CHECK_EQ(GC_java_finalization, 1);
  CHECK_EQ(GC_free_space_divisor, 3);
  CHECK_EQ(GC_full_freq, 19);
  CHECK_EQ(GC_time_limit, GC_TIME_UNLIMITED);
  CHECK_EQ(GC_dont_expand | GC_dont_gc | GC_dont_precollect | GC_finalize_on_demand, 0);
  CHECK_EQ(GC_find_leak | GC_no_dls | GC_parallel | GC_use_entire_heap, 0);
  CHECK_EQ(GC_max_retries | GC_non_gc_bytes, 0);
  CHECK(GC_finalizer_notifier == NULL && GC_on_heap_resize == NULL);
  CHECK(GC_oom_fn != NULL && GC_on_abort != NULL && GC_push_other_roots != NULL);
  CHECK_EQ(GC_get_allocd_bytes_per_finalizer(), 10000);
  CHECK_EQ(GC_get_min_bytes_allocd(), 1);
  CHECK_GT(GC_get_rate(), 0);
  CHECK_EQ(GC_get_pages_executable(), 0);
  CHECK_EQ(GC_get_force_unmap_on_gcollect(), 0);
}

#define CHECK_IS_KEPT(name, value)    \
  do {                                \
    GC_set_##name(value);             \
    CHECK_EQ(GC_get_##name(), value); \
  } while (0)

/* The setter writes the variable, and the getter reads it. */
#define CHECK_IS_VARIABLE(name, variable, value) \
  do {                                           \
    __typeof__(variable) original = variable;    \
    CHECK_IS_KEPT(name, value);                  \
    CHECK_EQ(variable, value);                   \
    variable = original;                         \
    CHECK_EQ(GC_get_##name(), original);         \
  } while (0)

static int hook_calls;

static void count_call(void) {
  hook_calls++;
}

static void count_resize(GC_word size UNUSED) {
  hook_calls++;
}

static void *count_refusal(size_t size UNUSED) {
  hook_calls++;
  return NULL;
}

static void exit_with_7(const char *message UNUSED) {
  _exit(7);
}

CASE(setters_and_getters_share_the_variables) {
  CHECK_IS_VARIABLE(all_interior_pointers, GC_all_interior_pointers, 0);
  CHECK_IS_VARIABLE(dont_precollect, GC_dont_precollect, 1);
  CHECK_IS_VARIABLE(find_leak, GC_find_leak, 1);
  CHECK(!GC_is_init_called());
  GC_INIT();
  CHECK_IS_VARIABLE(dont_expand, GC_dont_expand, 1);
  CHECK_IS_VARIABLE(finalize_on_demand, GC_finalize_on_demand, 1);
  CHECK_IS_VARIABLE(free_space_divisor, GC_free_space_divisor, 7);
  CHECK_IS_VARIABLE(full_freq, GC_full_freq, 5);
  CHECK_IS_VARIABLE(java_finalization, GC_java_finalization, 0);
  CHECK_IS_VARIABLE(max_retries, GC_max_retries, 4);
  CHECK_IS_VARIABLE(no_dls, GC_no_dls, 1);
  CHECK_IS_VARIABLE(non_gc_bytes, GC_non_gc_bytes, 5 * GIB);
  CHECK_IS_VARIABLE(time_limit, GC_time_limit, 25);
  CHECK_IS_VARIABLE(finalizer_notifier, GC_finalizer_notifier, count_call);
  CHECK_IS_VARIABLE(push_other_roots, GC_push_other_roots, count_call);
  CHECK_IS_VARIABLE(on_heap_resize, GC_on_heap_resize, count_resize);
  CHECK_IS_VARIABLE(oom_fn, GC_oom_fn, count_refusal);
  CHECK_IS_VARIABLE(abort_func, GC_on_abort, exit_with_7);
}

CASE(tuning_values_are_kept) {
  GC_INIT();
  CHECK_IS_KEPT(allocd_bytes_per_finalizer, 123);
  CHECK_IS_KEPT(force_unmap_on_gcollect, 1);
  CHECK_IS_KEPT(max_prior_attempts, 6);
  CHECK_IS_KEPT(rate, 33);
  GC_use_entire_heap = 1;
  check_collector_works();
  CHECK_EQ(GC_use_entire_heap, 1);
}

CASE(time_limit_has_a_nanosecond_part) {
  CHECK_EQ(GC_get_time_limit_tv().tv_nsec, 0);
  GC_set_time_limit_tv((struct GC_timeval_s){12, 3456});
  CHECK_EQ(GC_get_time_limit(), 12);
  GC_set_time_limit(30);
  CHECK_EQ(GC_get_time_limit_tv().tv_ms, 30);
  CHECK_EQ(GC_get_time_limit_tv().tv_nsec, 3456);
}

CASE(collector_writes_its_variables) {
  GC_INIT();
  GC_word before = GC_gc_no;
  GC_gcollect();
  CHECK_EQ(GC_gc_no, before + 1);
  GC_disable();
  GC_disable();
  CHECK_EQ(GC_dont_gc, 2);
  char *object = GC_malloc(16);
  CHECK_LE(GC_least_plausible_heap_addr, object);
  CHECK_GT(GC_greatest_plausible_heap_addr, object);
  CHECK_GT(GC_stackbottom, &before);
  CHECK_EQ(GC_debug_header_size, GC_get_debug_header_size());
}

CASE(store_to_dont_gc) {
  GC_INIT();
  GC_dont_gc = 1;
  CHECK(GC_is_disabled());
  struct group *garbage = new_garbage_group();
  CHECK_KEPT(garbage);
  GC_dont_gc = 0;
  CHECK_FREED(garbage);
}

CASE(store_to_dont_precollect) {
  GC_dont_precollect = 1;
  GC_INIT();
  CHECK_EQ(GC_gc_no, 0);
}

/* As Neko does. */
CASE(stores_before_and_after_init) {
  GC_all_interior_pointers = 0;
  GC_java_finalization = 1;
  GC_init();
  GC_no_dls = 1;
  GC_clear_roots();
  void *roots = GC_malloc_uncollectable(sizeof holders);
  CHECK_EQ(GC_size(GC_malloc(16)), 16);
  CHECK_KEPT(hold_in(roots));
  CHECK_FREED(hold_displaced(roots, 24));
  CHECK_FREED(hold_in(holders));
}

CASE(stores_to_the_finalization_variables) {
  GC_INIT();
  GC_finalize_on_demand = 1;
  GC_finalizer_notifier = count_call;
  drop_finalizable(count_finalized);
  collect();
  CHECK_EQ(finalized, 0);
  CHECK_GT(hook_calls, 0);
  GC_finalize_on_demand = 0;
  collect();
  CHECK_GE(finalized, NEARLY_ALL);
}

CASE(store_to_find_leak) {
  GC_find_leak = 1;
  GC_INIT();
  CHECK_CONTAINS(STDERR_OF(make_garbage(4 * KIB, 40); collect()), "leak");
}

CASE(stores_to_the_hooks) {
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_oom_fn = count_refusal;
  CHECK(GC_malloc(SIZE_MAX) == NULL);
  CHECK_EQ(hook_calls, 1);
  GC_on_heap_resize = count_resize;
  CHECK(GC_expand_hp(32 * MIB));
  CHECK_GT(hook_calls, 1);
  GC_on_abort = exit_with_7;
  CHECK_EXITS(run_in_child(GC_abort_on_oom), 7);
}

static GC_push_other_roots_proc previous_hook;
static void **pushed_range;

static void push_range(void) {
  GC_push_all(pushed_range, pushed_range + GROUP_SIZE);
  previous_hook();
}

/* As ECL does. */
CASE(store_to_push_other_roots) {
  GC_INIT();
  pushed_range = map_memory(sizeof holders);
  previous_hook = GC_push_other_roots;
  GC_push_other_roots = push_range;
  CHECK_KEPT(hold_in(pushed_range));
}

static void check_fiber_is_scanned(void) {
  void *slots[GROUP_SIZE];
  CHECK_KEPT(hold_in(slots));
  KEEP_ALIVE(slots);
  /* A declared stack must not make the collector scan other mappings. */
  CHECK_FREED(hold_in(map_memory(sizeof holders)));
}

/* As Crystal does at every switch. */
CASE(store_to_stackbottom) {
  GC_INIT();
  char *own = GC_stackbottom;
  GC_stackbottom = new_fiber_stack();
  call_on_stack(check_fiber_is_scanned, GC_stackbottom);
  GC_stackbottom = own;
  check_fiber_is_scanned();
}

CASE(store_to_stackbottom_before_init) {
  char *bottom = __builtin_frame_address(0);
  GC_stackbottom = bottom;
  GC_INIT();
  CHECK_EQ(GC_stackbottom, bottom);
  check_collector_works();
}
