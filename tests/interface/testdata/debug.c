/* Debugging allocation, its overwrite checks, and leak finding. */
#include "support/support.h"

#define SITE "orchard.c", 42
#define SITE_TEXT "orchard.c:42"

static const struct {
  void *(*allocate)(size_t, const char *, int);
  int kind;
} allocators[] = {
    {GC_debug_malloc, GC_I_NORMAL},
    {GC_debug_malloc_stubborn, GC_I_NORMAL},
    {GC_debug_malloc_ignore_off_page, GC_I_NORMAL},
    {GC_debug_malloc_atomic, GC_I_PTRFREE},
    {GC_debug_malloc_atomic_ignore_off_page, GC_I_PTRFREE},
    {GC_debug_malloc_uncollectable, KIND_UNCOLLECTABLE},
    {GC_debug_malloc_atomic_uncollectable, KIND_ATOMIC_UNCOLLECTABLE},
};

static void *checked_debug_object(void *object, size_t size, int kind) {
  CHECK(object != NULL);
  CHECK_EQ((uintptr_t)object % 16, 0);
  void *base = GC_base(object);
  CHECK_EQ(GC_USR_PTR_FROM_BASE(base), object);
  CHECK_GE(GC_size(base), GC_get_debug_header_size() + size);
  CHECK_EQ(GC_get_kind_and_size(base, NULL), kind);
  return object;
}

static bool reports_an_overwrite(const char *text) {
  return strstr(text, "smashed") != NULL || strstr(text, "overwritten") != NULL;
}

static void use_every_allocator_properly(void) {
  for (size_t i = 0; i < COUNT_OF(allocators); i++) {
    int kind = allocators[i].kind;
    FOR_EACH_SIZE (size) {
      void *object = checked_debug_object(allocators[i].allocate(size, SITE), size, kind);
      if (kind == GC_I_NORMAL || kind == KIND_UNCOLLECTABLE)
        CHECK(is_filled(object, 0, size));
      holders[size_index] = filled(object, 0xee, size);
    }
    collect();
    for (size_t j = 0; j < COUNT_OF(assorted_sizes); j++)
      GC_debug_free(holders[j]);
    drop_holders();
    GC_debug_free(checked_debug_object(GC_debug_generic_or_special_malloc(0, kind, SITE), 0, kind));
  }
  GC_debug_free(NULL);
  collect();
}

CASE(proper_use_is_silent) {
  CHECK_EQ(GC_debug_header_size, GC_get_debug_header_size());
  CHECK_EMPTY(STDERR_OF(use_every_allocator_properly()));
}

CASE(debug_objects_are_scanned_and_collected) {
  GC_INIT();
  FILL_HOLDERS(holder % 2 ? GC_debug_malloc(24, SITE) : GC_debug_malloc_replacement(24));
  struct group *objects = watch_holders();
  CHECK_KEPT(hold_in_word(2));
  FILL_HOLDERS(GC_debug_malloc_atomic(24, SITE));
  CHECK_FREED(hold_in_word(2));
  CHECK_FREED(objects);
}

CASE(debug_strings_are_copies) {
  GC_INIT();
  char *whole = checked_debug_object(GC_debug_strdup("paulownia", SITE), 10, GC_I_PTRFREE);
  char *part = checked_debug_object(GC_debug_strndup("paulownia", 4, SITE), 5, GC_I_PTRFREE);
  CHECK_EQ(strcmp(whole, "paulownia"), 0);
  CHECK_EQ(strcmp(part, "paul"), 0);
  CHECK(GC_debug_strdup(NULL, SITE) == NULL);
}

static void reallocate_every_kind(void) {
  for (size_t i = 0; i < COUNT_OF(allocators); i++) {
    int kind = allocators[i].kind;
    void *object = filled(allocators[i].allocate(20, SITE), 0x11, 20);
    object = checked_debug_object(GC_debug_realloc(object, 9000, SITE), 9000, kind);
    CHECK(is_filled(object, 0x11, 20));
    filled(object, 0x22, 9000);
    object = checked_debug_object(GC_debug_realloc_replacement(object, 7), 7, kind);
    CHECK(is_filled(object, 0x22, 7));
    collect();
    CHECK(GC_debug_realloc(object, 0, SITE) == NULL);
  }
  checked_debug_object(GC_debug_realloc(NULL, 8, SITE), 8, GC_I_NORMAL);
  checked_debug_object(GC_debug_realloc_replacement(NULL, 8), 8, GC_I_NORMAL);
}

CASE(debug_realloc_keeps_contents_and_kind) {
  GC_INIT();
  CHECK_EMPTY(STDERR_OF(reallocate_every_kind()));
}

static NOINLINE void *overwritten(void *object, ptrdiff_t offset) {
  ((volatile char *)reveal(hide(object)))[offset] ^= 0x55;
  return object;
}

CASE(collection_reports_an_overrun_with_its_allocation_site) {
  GC_INIT();
  for (size_t i = 0; i < COUNT_OF(allocators); i++) {
    size_t size = i % 2 ? 16 : 40000;
    holders[0] = overwritten(allocators[i].allocate(size, SITE), (ptrdiff_t)size);
    char *report = STDERR_OF(collect(); collect());
    CHECK(reports_an_overwrite(report));
    CHECK_CONTAINS(report, SITE_TEXT);
    CHECK_CONTAINS(report, address_text(holders[0]));
    GC_debug_free(overwritten(holders[0], (ptrdiff_t)size));
  }
}

CASE(collection_reports_an_underrun) {
  GC_INIT();
  holders[0] = overwritten(GC_debug_malloc(16, SITE), -1);
  CHECK(reports_an_overwrite(STDERR_OF(collect(); collect())));
}

CASE(free_reports_an_overrun) {
  GC_INIT();
  char *report = STDERR_OF(GC_debug_free(overwritten(GC_debug_malloc(16, SITE), 16)));
  CHECK(reports_an_overwrite(report));
  CHECK_CONTAINS(report, SITE_TEXT);
}

CASE(second_free_is_reported_and_survived) {
  GC_INIT();
  holders[0] = GC_debug_malloc(16, SITE);
  GC_debug_free(holders[0]);
  CHECK_CONTAINS(STDERR_OF(GC_debug_free(holders[0])), "GC_debug_free");
  CHECK_NE(GC_debug_malloc(16, SITE), GC_debug_malloc(16, SITE));
}

CASE(free_of_a_plain_object_is_reported) {
  GC_INIT();
  void *plain = GC_malloc(64);
  CHECK_CONTAINS(STDERR_OF(GC_debug_free(plain)), address_text(plain));
}

static void free_static_address(void) {
  GC_debug_free(holders);
}

CASE(free_of_a_foreign_address_aborts) {
  GC_INIT();
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(free_static_address)).err, "free");
}

typedef void registrar(void *, GC_finalization_proc, void *, GC_finalization_proc *, void **);

static void check_body_and_data(void *object, void *data) {
  CHECK_EQ(GC_USR_PTR_FROM_BASE(GC_base(object)), object);
  CHECK(is_witness(data));
  finalized++;
}

/* Returns how many of a group of objects, each pointing that far ahead in it, one collection
 * finalizes. */
static int finalized_with_debug(registrar *register_finalizer, int reach) {
  finalized = 0;
  struct group *data = new_group();
  FILL_HOLDERS(GC_debug_malloc(16, SITE));
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    GC_finalization_proc old = count_finalized;
    void *old_data = holders;
    register_finalizer(holders[i], count_finalized, &finalized, &old, &old_data);
    CHECK(old == NULL && old_data == NULL);
    register_finalizer(holders[i], check_body_and_data, new_witness(data), &old, &old_data);
    CHECK(old == count_finalized && old_data == &finalized);
    if (reach >= 0)
      *(void **)holders[i] = holders[i ^ (size_t)reach];
  }
  CHECK_KEPT(data);
  drop_holders();
  collect_and_finalize();
  return finalized;
}

enum { NO_POINTER = -1, TO_ITSELF, TO_ITS_PARTNER };

CASE(debug_finalizers_get_the_body_and_keep_their_order) {
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
  CHECK_EQ(finalized_with_debug(GC_debug_register_finalizer, TO_ITSELF), 0);
  CHECK_EQ(finalized_with_debug(GC_debug_register_finalizer_ignore_self, TO_ITS_PARTNER), 0);
  CHECK_GE(finalized_with_debug(GC_debug_register_finalizer, NO_POINTER), NEARLY_ALL);
  CHECK_GE(finalized_with_debug(GC_debug_register_finalizer_ignore_self, TO_ITSELF), NEARLY_ALL);
  CHECK_GE(finalized_with_debug(GC_debug_register_finalizer_no_order, TO_ITS_PARTNER), NEARLY_ALL);
  CHECK_GE(finalized_with_debug(GC_debug_register_finalizer_unreachable, NO_POINTER), NEARLY_ALL);
}

/* Boehm lists no more than this of the leaks that one collection finds. */
enum { LISTED_LEAKS = 40 };

static void init_finding_leaks(void) {
  GC_set_find_leak(1);
  GC_INIT();
  CHECK_EQ(GC_get_find_leak(), 1);
}

CASE(leaks_are_reported_once_with_their_sites) {
  init_finding_leaks();
  void *kept = GC_debug_malloc(16, "kept.c", 1);
  GC_debug_free(GC_debug_malloc(16, "freed.c", 2));
  FILL_HOLDERS(GC_debug_malloc(holder % 10 ? 16 : 50000, SITE));
  CHECK_EMPTY(STDERR_OF(collect()));
  char *report = STDERR_OF(drop_holders(); collect());
  CHECK_CONTAINS(report, "leak");
  CHECK_GE(count_occurrences(report, SITE_TEXT), LISTED_LEAKS);
  CHECK_LE(count_occurrences(report, SITE_TEXT), GROUP_SIZE);
  CHECK_EQ(count_occurrences(report, "kept.c") + count_occurrences(report, "freed.c"), 0);
  char *later = STDERR_OF(collect(); collect());
  CHECK_LE(count_occurrences(later, SITE_TEXT), GROUP_SIZE - NEARLY_ALL);
  GC_debug_free(kept);
}

static void free_everything(void) {
  init_finding_leaks();
  FOR_EACH_SIZE (size) {
    GC_free(GC_realloc(GC_malloc(size), 2 * size));
    GC_free(GC_malloc_atomic(size));
    collect();
  }
}

CASE(program_that_frees_everything_has_no_leaks) {
  CHECK_EMPTY(CHECK_SUCCEEDS(run_in_child(free_everything)).err);
}

CASE(plain_objects_are_reported_by_address) {
  init_finding_leaks();
  FILL_HOLDERS(GC_malloc(16));
  char *addresses[GROUP_SIZE];
  for (size_t i = 0; i < GROUP_SIZE; i++)
    addresses[i] = address_text(holders[i]);
  char *report = STDERR_OF(drop_holders(); collect());
  size_t reported = 0;
  for (size_t i = 0; i < GROUP_SIZE; i++)
    reported += count_occurrences(report, addresses[i]);
  CHECK_GE(reported, LISTED_LEAKS);
}

static void describe(void *object UNUSED, char *text) {
  snprintf(text, GC_TYPE_DESCR_LEN, "a drawer");
}

CASE(leak_report_uses_the_kinds_description) {
  init_finding_leaks();
  int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
  GC_register_describe_type_fn(kind, describe);
  FILL_HOLDERS(GC_debug_generic_or_special_malloc(16, kind, SITE));
  CHECK_CONTAINS(STDERR_OF(drop_holders(); collect()), "a drawer");
}

CASE(finding_leaks_turns_off_finalizers_and_links) {
  init_finding_leaks();
  void *object = GC_malloc(16);
  CHECK_EQ(GC_general_register_disappearing_link(holders, object), GC_UNIMPLEMENTED);
  CHECK_EQ(GC_register_long_link(holders, object), GC_UNIMPLEMENTED);
  CHECK_CONTAINS(STDERR_OF(drop_finalizable(count_finalized); collect_and_finalize()), "leak");
  CHECK_EQ(finalized, 0);
}

static void leak_and_exit(void) {
  GC_INIT();
  FILL_HOLDERS(GC_debug_malloc(16, SITE));
  drop_holders();
  clear_stack();
}

CASE(environment_asks_for_a_leak_report_at_exit) {
  CHECK_EMPTY(CHECK_SUCCEEDS(run_in_child(leak_and_exit)).err);
  setenv("GC_FIND_LEAK", "1", 1);
  CHECK_CONTAINS(CHECK_SUCCEEDS(run_in_child(leak_and_exit)).err, SITE_TEXT);
  setenv("GC_ABORT_ON_LEAK", "1", 1);
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(leak_and_exit)).err, SITE_TEXT);
  CHECK_SUCCEEDS(run_in_child(free_everything));
}

static void overrun_and_collect(void) {
  holders[0] = overwritten(GC_debug_malloc(16, SITE), 16);
  collect();
  collect();
}

CASE(abort_on_leak_applies_to_overwrites) {
  setenv("GC_ABORT_ON_LEAK", "1", 1);
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(overrun_and_collect)).err, SITE_TEXT);
}

static void write_after_free(void) {
  GC_INIT();
  FILL_HOLDERS(GC_debug_malloc(32, SITE));
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    GC_debug_free(holders[i]);
    if (i % 2)
      overwritten(holders[i], 8);
  }
  drop_holders();
  collect();
}

CASE(delayed_free_catches_a_write_after_free) {
  setenv("GC_FIND_LEAK", "1", 1);
  setenv("GC_FINDLEAK_DELAY_FREE", "1", 1);
  char *report = CHECK_SUCCEEDS(run_in_child(write_after_free)).err;
  CHECK(reports_an_overwrite(report));
  CHECK_EQ(count_occurrences(report, "leak"), 0);
}
