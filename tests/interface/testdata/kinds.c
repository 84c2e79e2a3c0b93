/* Client kinds, their descriptors, and mark procedures. */
#include "support/support.h"

typedef struct GC_ms_entry mark_entry;

static int new_kind(GC_word descriptor, int add_size) {
  return (int)GC_new_kind(GC_new_free_list(), descriptor, add_size, 1);
}

static int new_procedure_kind(GC_mark_proc procedure, GC_word environment) {
  return new_kind(GC_MAKE_PROC(GC_new_proc(procedure), environment), 0);
}

static GC_word bitmap_of_word(size_t word) {
  return (GC_word)1 << (63 - word) | GC_DS_BITMAP;
}

CASE(built_in_kinds_have_fixed_numbers) {
  GC_INIT();
  size_t size = 0;
  void *object = GC_malloc(100);
  CHECK_EQ(GC_get_kind_and_size(object, &size), GC_I_NORMAL);
  CHECK_EQ(size, GC_size(object));
  CHECK_EQ(GC_get_kind_and_size(GC_malloc_atomic(8), NULL), GC_I_PTRFREE);
  CHECK_EQ(GC_get_kind_and_size(GC_malloc_uncollectable(8), NULL), KIND_UNCOLLECTABLE);
  CHECK_EQ(GC_get_kind_and_size(GC_malloc_atomic_uncollectable(8), NULL),
           KIND_ATOMIC_UNCOLLECTABLE);
}

CASE(every_call_that_takes_a_kind_obeys_it) {
  static void *(*const allocators[])(size_t, int) = {
      GC_generic_malloc, GC_generic_malloc_ignore_off_page, GC_generic_or_special_malloc,
      GC_malloc_kind, GC_malloc_kind_global};
  GC_INIT();
  const int kinds[] = {GC_I_PTRFREE, GC_I_NORMAL, new_kind(GC_DS_LENGTH, 1)};
  for (size_t a = 0; a < COUNT_OF(allocators); a++) {
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
      FOR_EACH_SIZE (size) {
        size_t actual;
        void *object = allocators[a](size, kinds[k]);
        CHECK_EQ(GC_get_kind_and_size(object, &actual), kinds[k]);
        CHECK_GE(actual, size);
        CHECK(kinds[k] == GC_I_PTRFREE || is_filled(object, 0, size));
        filled(object, 0xee, size);
      }
    }
    FILL_HOLDERS(allocators[a](40, kinds[2]));
    CHECK_KEPT(hold_in_word(4));
  }
}

CASE(generic_uncollectable_objects_stay) {
  GC_INIT();
  FILL_HOLDERS(GC_generic_malloc_uncollectable(32, KIND_UNCOLLECTABLE));
  struct group *children = hold_in_word(2);
  FILL_HOLDERS(GC_generic_malloc_uncollectable(32, KIND_ATOMIC_UNCOLLECTABLE));
  struct group *pointer_free = watch_holders();
  struct group *unseen = hold_in_word(2);
  drop_holders();
  CHECK_KEPT(children);
  CHECK_KEPT(pointer_free);
  CHECK_FREED(unseen);
}

CASE(new_free_list_is_empty_and_kinds_are_distinct) {
  GC_INIT();
  void **list = GC_new_free_list();
  CHECK(is_filled(list, 0, 129 * sizeof *list));
  CHECK_NE(GC_new_free_list(), list);
  int previous = KIND_ATOMIC_UNCOLLECTABLE;
  for (int i = 0; i < 10; i++) {
    int kind = new_kind(GC_DS_LENGTH, 1);
    CHECK_GT(kind, previous);
    CHECK_EQ(GC_get_kind_and_size(GC_realloc(GC_generic_malloc(8, kind), 900), NULL), kind);
    previous = kind;
  }
}

CASE(length_descriptor_limits_the_scan) {
  GC_INIT();
  int kind = new_kind(16 | GC_DS_LENGTH, 0);
  FILL_HOLDERS(GC_generic_malloc(64, kind));
  CHECK_KEPT(hold_in_word(1));
  CHECK_FREED(hold_in_word(2));
}

CASE(bitmap_descriptor_starts_at_the_top_bit) {
  GC_INIT();
  int kind = new_kind(bitmap_of_word(0) | bitmap_of_word(3) | bitmap_of_word(61), 0);
  FILL_HOLDERS(GC_generic_malloc(64 * sizeof(void *), kind));
  CHECK_KEPT(hold_in_word(0));
  CHECK_KEPT(hold_in_word(3));
  CHECK_KEPT(hold_in_word(61));
  CHECK_FREED(hold_in_word(1));
  CHECK_FREED(hold_in_word(63));
}

static void *with_word(void *object, size_t word, GC_word value) {
  ((GC_word *)object)[word] = value;
  return object;
}

CASE(descriptor_may_lie_in_the_object) {
  GC_INIT();
  int kind = new_kind(sizeof(GC_word) | GC_DS_PER_OBJECT, 0);
  FILL_HOLDERS(with_word(GC_generic_malloc(64, kind), 1, bitmap_of_word(4)));
  CHECK_KEPT(hold_in_word(4));
  CHECK_FREED(hold_in_word(3));
  FILL_HOLDERS(with_word(GC_generic_malloc(64, kind), 1, 32 | GC_DS_LENGTH));
  CHECK_KEPT(hold_in_word(3));
  CHECK_FREED(hold_in_word(4));
}

CASE(descriptor_may_lie_behind_the_first_word) {
  GC_INIT();
  static GC_word type[2];
  type[1] = bitmap_of_word(2);
  int kind =
      new_kind((GC_word)(-(long)sizeof(GC_word) - GC_INDIR_PER_OBJ_BIAS) | GC_DS_PER_OBJECT, 0);
  void *without_type = GC_generic_malloc(40, kind);
  FILL_HOLDERS(with_word(GC_generic_malloc(40, kind), 0, (GC_word)type));
  CHECK_KEPT(hold_in_word(2));
  CHECK_FREED(hold_in_word(3));
  KEEP_ALIVE(without_type);
}

/* The environment says which word to follow. */
static mark_entry *mark_one_word(GC_word *object, mark_entry *top, mark_entry *limit,
                                 GC_word environment) {
  void **slot = (void **)&object[environment];
  return GC_MARK_AND_PUSH(*slot, top, limit, slot);
}

CASE(mark_procedure_decides_what_is_traced) {
  GC_INIT();
  int kind = new_procedure_kind(mark_one_word, 2);
  FILL_HOLDERS(GC_generic_malloc(holder % 2 ? 40 : 40000, kind));
  struct group *traced = hold_in_word(2);
  CHECK_KEPT(traced);
  CHECK_FREED(hold_in_word(1));
  drop_holders();
  CHECK_FREED(traced);
}

static void *make_kind_under_lock(void *kind) {
  unsigned procedure = GC_new_proc_inner(mark_one_word);
  CHECK_GE(procedure, GC_RESERVED_MARK_PROCS);
  CHECK_LT(procedure, GC_MAX_MARK_PROCS);
  *(int *)kind = (int)GC_new_kind_inner(GC_new_free_list_inner(), GC_MAKE_PROC(procedure, 3), 0, 1);
  return NULL;
}

CASE(inner_calls_work_under_the_lock) {
  GC_INIT();
  GC_allow_register_threads();
  int kind;
  GC_call_with_alloc_lock(make_kind_under_lock, &kind);
  FILL_HOLDERS(GC_generic_malloc(40, kind));
  CHECK_KEPT(hold_in_word(3));
  CHECK_FREED(hold_in_word(2));
}

CASE(objects_pushed_by_a_procedure_are_traced_in_turn) {
  GC_INIT();
  int kind = new_procedure_kind(mark_one_word, 0);
  struct node *list = NULL;
  for (size_t i = 1; i <= 20000; i++) {
    struct node *node = GC_generic_malloc(sizeof *node, i % 3 ? kind : GC_I_NORMAL);
    *node = (struct node){list, i};
    list = node;
  }
  check_collector_works();
  check_list(list, 20000);
}

static mark_entry *mark_guesses(GC_word *object, mark_entry *top, mark_entry *limit,
                                GC_word environment UNUSED) {
  void *const guesses[] = {holders, &top, GC_least_plausible_heap_addr,
                           GC_greatest_plausible_heap_addr, (void *)object[1]};
  for (size_t i = 0; i < COUNT_OF(guesses); i++)
    if (guesses[i] != NULL)
      top = GC_mark_and_push(guesses[i], top, limit, NULL);
  return top;
}

CASE(mark_and_push_ignores_what_is_no_object) {
  GC_INIT();
  int kind = new_procedure_kind(mark_guesses, 0);
  FILL_HOLDERS(GC_generic_malloc(32, kind));
  CHECK_KEPT(hold_in_word(1));
}

CASE(plausible_addresses_bound_the_heap) {
  GC_INIT();
  FILL_HOLDERS(GC_malloc_atomic(holder * holder * 200));
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    CHECK((uintptr_t)holders[i] >= (uintptr_t)GC_least_plausible_heap_addr);
    CHECK((uintptr_t)holders[i] + GC_size(holders[i]) - 1 <=
          (uintptr_t)GC_greatest_plausible_heap_addr);
  }
}

static atomic_int marks_of_the_dead;

static mark_entry *notice_the_dead(GC_word *object, mark_entry *top, mark_entry *limit UNUSED,
                                   GC_word environment UNUSED) {
  if (object[1] != 0)
    marks_of_the_dead++;
  return top;
}

CASE(stray_pointer_never_revives_a_freed_object,
     .tansu_only = "Boehm marks any slot of a block in use") {
  GC_INIT();
  int kind = new_procedure_kind(notice_the_dead, 0);
  struct group *dead = new_group();
  hidden_pointer addresses[GROUP_SIZE];
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    holders[i] = GC_generic_malloc(32, kind);
    addresses[i] = hide(watch(dead, with_word(GC_generic_malloc(32, kind), 1, 1)));
  }
  CHECK_FREED(dead);
  void *strays[GROUP_SIZE];
  for (size_t i = 0; i < GROUP_SIZE; i++)
    strays[i] = dead->links[i] == 0 ? reveal(addresses[i]) : NULL;
  marks_of_the_dead = 0;
  collect();
  CHECK_LT(marks_of_the_dead, GROUP_SIZE / 2);
  KEEP_ALIVE(strays);
  KEEP_ALIVE(holders);
}
