/* Which addresses count as pointers to an object, and the calls that check pointer arithmetic. */
#include "support/support.h"

static void init_without_interior_pointers(void) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  CHECK_EQ(GC_get_all_interior_pointers(), 0);
}

static void *new_heap_slots(void) {
  return GC_malloc_uncollectable(sizeof holders);
}

CASE(interior_pointers_count_by_default) {
  GC_INIT();
  CHECK_EQ(GC_get_all_interior_pointers(), 1);
  for (size_t offset = 1; offset <= WITNESS_SIZE; offset += 11) {
    CHECK_KEPT(hold_displaced(holders, offset));
    CHECK_KEPT(hold_displaced(new_heap_slots(), offset));
  }
}

static NOINLINE struct group *hold_objects_at(void **slots, void *(*allocate)(size_t), size_t size,
                                              size_t offset) {
  struct group *group = new_group();
  for (size_t i = 0; i < 20; i++)
    slots[i] = (char *)watch(group, allocate(size)) + offset;
  KEEP_ALIVE(slots);
  return group;
}

CASE(pointer_one_past_the_end_counts) {
  GC_INIT();
  for (size_t size = 16; size <= 2 * MIB; size *= 2)
    CHECK_KEPT(hold_objects_at(holders, GC_malloc_atomic, size, size));
  for (size_t size = 16; size <= 128; size += 16)
    CHECK_KEPT(hold_objects_at(new_heap_slots(), GC_malloc, size, size));
}

CASE(pointer_deep_inside_a_large_object_counts) {
  GC_INIT();
  CHECK_KEPT(hold_objects_at(new_heap_slots(), GC_malloc_atomic, 5 * MIB, 4 * MIB + 3));
}

CASE(ignore_off_page_objects_are_held_near_their_start) {
  GC_INIT();
  CHECK_KEPT(hold_objects_at(holders, GC_malloc_ignore_off_page, 100 * KIB, 200));
  CHECK_KEPT(hold_objects_at(holders, GC_malloc_atomic_ignore_off_page, 100 * KIB, 200));
}

CASE(turned_off_only_the_start_counts_in_the_heap) {
  init_without_interior_pointers();
  CHECK_KEPT(hold_in(new_heap_slots()));
  CHECK_FREED(hold_displaced(new_heap_slots(), 24));
  CHECK_FREED(hold_displaced(new_heap_slots(), 1));
}

CASE(turned_off_they_still_count_on_the_stack) {
  init_without_interior_pointers();
  void *slots[GROUP_SIZE];
  CHECK_KEPT(hold_displaced(slots, 27));
  CHECK_KEPT(hold_objects_at(slots, GC_malloc_atomic, 100 * KIB, 90 * KIB));
  KEEP_ALIVE(slots);
}

CASE(turned_off_sizes_have_no_extra_byte) {
  init_without_interior_pointers();
  for (size_t size = 16; size <= 64; size += 16) {
    CHECK_EQ(GC_size(GC_malloc(size)), size);
    FILL_HOLDERS(GC_malloc(size));
    CHECK_KEPT(hold_in_word(size / sizeof(void *) - 1));
  }
}

CASE(registered_displacements_count) {
  init_without_interior_pointers();
  GC_register_displacement(1);
  GC_register_displacement(24);
  CHECK_KEPT(hold_displaced(new_heap_slots(), 1));
  CHECK_KEPT(hold_displaced(new_heap_slots(), 24));
  CHECK_KEPT(hold_displaced(holders, 1));
  CHECK_KEPT(hold_objects_at(new_heap_slots(), GC_malloc, 100 * KIB, 24));
  CHECK_FREED(hold_displaced(new_heap_slots(), 40));
}

CASE(displacement_registered_after_use_counts) {
  init_without_interior_pointers();
  check_collector_works();
  struct group *older = hold_in(holders);
  GC_register_displacement(7);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    holders[i] = (char *)holders[i] + 7;
  CHECK_KEPT(older);
}

static void *debug_object(size_t size) {
  return GC_debug_malloc(size, GC_EXTRAS);
}

CASE(debug_displacements_count_from_the_body) {
  init_without_interior_pointers();
  CHECK_KEPT(hold_objects_at(new_heap_slots(), debug_object, 64, 0));
  GC_debug_register_displacement(3);
  CHECK_KEPT(hold_objects_at(new_heap_slots(), debug_object, 64, 3));
  CHECK_KEPT(hold_displaced(new_heap_slots(), 3));
}

static int complaints;
static void *complained_of[2];

static void note_pair(void *first, void *second) {
  complaints++;
  complained_of[0] = first;
  complained_of[1] = second;
}

static void note_one(void *pointer) {
  note_pair(pointer, NULL);
}

CASE(same_obj_reports_pointers_to_different_objects) {
  GC_INIT();
  GC_same_obj_print_proc = note_pair;
  FOR_EACH_SIZE (size) {
    char *object = GC_malloc(size);
    char *other = GC_malloc(size);
    complaints = 0;
    CHECK_EQ(GC_same_obj(object + size, object), object + size);
    CHECK_EQ(GC_same_obj(holders, &complaints), holders);
    CHECK_EQ(complaints, 0);
    CHECK_EQ(GC_same_obj(object, other), object);
    CHECK_EQ(complaints, 1);
    CHECK(complained_of[0] == object && complained_of[1] == other);
    GC_same_obj(object, holders);
    GC_same_obj(holders, object);
    CHECK_EQ(complaints, 3);
  }
}

CASE(checked_increments_stay_inside_the_object) {
  GC_INIT();
  GC_same_obj_print_proc = note_pair;
  char *object = GC_malloc(100);
  void *cursor = object;
  CHECK_EQ(GC_pre_incr(&cursor, 10), object + 10);
  CHECK_EQ(GC_post_incr(&cursor, 20), object + 10);
  CHECK_EQ(GC_pre_incr(&cursor, -30), object);
  CHECK_EQ(complaints, 0);
  GC_pre_incr(&cursor, 1000);
  CHECK_EQ(complaints, 1);
  cursor = object;
  GC_post_incr(&cursor, -1);
  CHECK_EQ(complaints, 2);
}

CASE(is_valid_displacement_follows_the_registered_ones) {
  init_without_interior_pointers();
  GC_is_valid_displacement_print_proc = note_one;
  GC_register_displacement(8);
  char *object = GC_malloc(100);
  CHECK_EQ(GC_is_valid_displacement(object), object);
  CHECK_EQ(GC_is_valid_displacement(object + 8), object + 8);
  CHECK_EQ(GC_is_valid_displacement(holders), holders);
  CHECK(GC_is_valid_displacement(NULL) == NULL);
  CHECK_EQ(complaints, 0);
  CHECK_EQ(GC_is_valid_displacement(object + 20), object + 20);
  CHECK_EQ(complaints, 1);
  CHECK_EQ(complained_of[0], object + 20);
}

CASE(is_visible_accepts_places_that_are_scanned) {
  GC_INIT();
  GC_is_visible_print_proc = note_one;
  void *local = NULL;
  void **object = GC_malloc(32);
  CHECK_EQ(GC_is_visible(holders), holders);
  CHECK_EQ(GC_is_visible(&local), &local);
  CHECK_EQ(GC_is_visible(object + 1), object + 1);
  CHECK_EQ(complaints, 0);
  char *misaligned = (char *)object + 1;
  CHECK_EQ(GC_is_visible(misaligned), misaligned);
  CHECK_EQ(complaints, 1);
  CHECK_EQ(complained_of[0], misaligned);
}

static void fail_same_obj(void) {
  GC_same_obj(GC_malloc(8), GC_malloc(8));
}

static void fail_displacement(void) {
  GC_is_valid_displacement((char *)GC_malloc(100) + 20);
}

static void fail_visible(void) {
  GC_is_visible((char *)GC_malloc(100) + 1);
}

CASE(failed_checks_abort_by_default_and_name_the_call) {
  init_without_interior_pointers();
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(fail_same_obj)).err, "GC_same_obj");
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(fail_displacement)).err, "GC_is_valid_displacement");
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(fail_visible)).err, "GC_is_visible");
}
