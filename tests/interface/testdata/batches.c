/* Lists of objects that the client takes in one call and hands out itself. */
#include "support/support.h"

extern void **const GC_objfreelist_ptr;
extern void **const GC_aobjfreelist_ptr;
extern void **const GC_uobjfreelist_ptr;
extern void **const GC_auobjfreelist_ptr;

static size_t check_batch(void *batch, size_t size, int kind) {
  size_t length = 0;
  for (char *object = batch; object != NULL; object = GC_NEXT(object), length++) {
    size_t actual;
    CHECK_EQ(GC_base(object), object);
    CHECK_EQ(GC_get_kind_and_size(object, &actual), kind);
    CHECK_GE(actual, size);
    if (kind != GC_I_PTRFREE && size > sizeof(void *))
      CHECK(is_filled(object + sizeof(void *), 0, size - sizeof(void *)));
  }
  CHECK_GT(length, 0);
  return length;
}

CASE(malloc_many_gives_cleared_objects_of_any_size) {
  GC_INIT();
  FOR_EACH_SIZE (size) {
    make_garbage(8 * KIB, size);
    collect();
    char *batch = GC_malloc_many(size);
    check_batch(batch, size, GC_I_NORMAL);
    CHECK_EQ(GC_base(batch + size), batch);
  }
}

CASE(malloc_many_initializes_and_gives_several) {
  size_t length = 0;
  for (int i = 0; i < 10; i++)
    length += check_batch(GC_malloc_many(24), 24, GC_I_NORMAL);
  CHECK_GT(length, 20);
}

/* As Nix does for its values. */
CASE(unused_part_of_a_batch_outlives_collections) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  holders[0] = GC_malloc_many(24);
  size_t length = check_batch(holders[0], 24, GC_I_NORMAL);
  for (int i = 0; i < 3; i++) {
    collect();
    make_garbage(64 * KIB, 24);
  }
  CHECK_EQ(check_batch(holders[0], 24, GC_I_NORMAL), length);
}

static NOINLINE void *pop(void **list, size_t size, int kind) {
  if (*list == NULL)
    GC_generic_malloc_many(size, kind, list);
  void *object = *list;
  CHECK(object != NULL);
  *list = GC_NEXT(object);
  GC_NEXT(object) = NULL;
  return object;
}

CASE(objects_of_a_batch_live_and_die_singly) {
  GC_INIT();
  static void *list;
  FILL_HOLDERS(pop(&list, 32, GC_I_NORMAL));
  struct group *objects = watch_holders();
  CHECK_KEPT(hold_in_word(1));
  drop_holders();
  CHECK_FREED(objects);
}

CASE(generic_malloc_many_gives_each_kind) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  void **result = GC_malloc(sizeof *result);
  int client_kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
  const int kinds[] = {GC_I_PTRFREE, GC_I_NORMAL, KIND_UNCOLLECTABLE, client_kind};
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    for (size_t size = 16; size <= 384; size += 16) {
      GC_generic_malloc_many(size, kinds[i], result);
      check_batch(*result, size, kinds[i]);
    }
  }
}

CASE(batches_are_counted_and_collected, .not_under_stress = TOO_BIG) {
  GC_INIT();
  size_t before = GC_get_total_bytes();
  void *list = NULL;
  for (size_t made = 0; made < 256 * MIB; made += 256)
    pop(&list, 256, GC_I_NORMAL);
  CHECK_GE(GC_get_total_bytes() - before, 200 * MIB);
  CHECK_LT(GC_get_heap_size(), 100 * MIB);
}

static void *tiny_lists[GC_TINY_FREELISTS];

static NOINLINE void *inline_words(size_t words) {
  void *object;
  GC_MALLOC_WORDS(object, words, tiny_lists);
  CHECK(object != NULL && is_filled(object, 0, words * sizeof(void *)));
  return object;
}

CASE(inline_macro_gives_scanned_objects) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  for (size_t words = 1; words <= 2 * GC_TINY_FREELISTS + 10; words += 7) {
    FILL_HOLDERS(inline_words(words));
    CHECK_KEPT(hold_in_word(words - 1));
  }
}

static NOINLINE void *inline_atomic_words(size_t words) {
  void *object;
  GC_MALLOC_ATOMIC_WORDS(object, words, tiny_lists);
  return object;
}

CASE(inline_macro_gives_pointer_free_objects) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  /* Nothing traces the rest of a pointer-free list, so it must be used before a collection. */
  GC_disable();
  FILL_HOLDERS(inline_atomic_words(4));
  GC_enable();
  CHECK_FREED(hold_in_word(2));
}

CASE(inline_cons_builds_a_list) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  void *list = NULL;
  for (size_t i = 1; i <= 5000; i++) {
    void *cell;
    GC_CONS(cell, list, i, tiny_lists);
    list = cell;
    if (i % 1000 == 0)
      collect();
  }
  check_list(list, 5000);
}

/* Old C++ allocators pop from these arrays, indexed by granules, and refill them when empty. */
static void check_free_lists(void **lists, int kind) {
  CHECK(lists != NULL);
  for (size_t granules = 1; granules <= 128; granules++)
    CHECK(lists[granules] == NULL || GC_get_kind_and_size(lists[granules], NULL) == kind);
}

static void check_popping(void **lists, int kind) {
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    holders[i] = filled(pop(&lists[3], 48, kind), (int)i, 40);
    check_free_lists(lists, kind);
    if (i % 25 == 0) {
      collect();
      for (int j = 0; j < 200; j++)
        filled(GC_generic_malloc(40, kind), 0xee, 40);
    }
  }
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK(is_filled(holders[i], (int)i, 40));
}

CASE(exported_free_lists_can_be_popped) {
  GC_INIT();
  check_popping(GC_objfreelist_ptr, GC_I_NORMAL);
  check_popping(GC_aobjfreelist_ptr, GC_I_PTRFREE);
}

CASE(exported_uncollectable_free_lists_hold_their_kinds_only) {
  GC_INIT();
  GC_free(GC_malloc_uncollectable(48));
  GC_free(GC_malloc_atomic_uncollectable(48));
  CHECK_NE(GC_uobjfreelist_ptr, GC_auobjfreelist_ptr);
  check_free_lists(GC_uobjfreelist_ptr, KIND_UNCOLLECTABLE);
  check_free_lists(GC_auobjfreelist_ptr, KIND_ATOMIC_UNCOLLECTABLE);
}
