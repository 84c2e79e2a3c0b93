/* Disclaim procedures and GC_finalized_malloc. */
#include "support/support.h"

/* These calls are made by the sweep, which is lazy: the next collection finishes it. */
static void collect_and_sweep(void) {
  for (int i = 0; i < 3; i++)
    collect();
}

/* An unused slot has no tag. Boehm takes an object for a free one unless word 0 has a low bit set.
 */
struct resource {
  uintptr_t flags;
  size_t tag;
  void *child;
};

static int disclaimed[GROUP_SIZE];
static bool refuse;
static bool children_must_be_intact;

static int disclaim(void *object) {
  struct resource *resource = object;
  if (resource->tag == 0)
    return 0;
  CHECK_LE(resource->tag, GROUP_SIZE);
  if (refuse)
    return 1;
  if (children_must_be_intact)
    CHECK(is_witness(resource->child));
  disclaimed[resource->tag - 1]++;
  resource->tag = 0;
  return 0;
}

static int count_disclaimed(void) {
  int count = 0;
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    CHECK_LE(disclaimed[i], 1);
    count += disclaimed[i];
  }
  return count;
}

static int fill_with_resources(size_t size, int mark_from_all) {
  GC_INIT();
  int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
  GC_register_disclaim_proc(kind, disclaim, mark_from_all);
  FILL_HOLDERS(GC_generic_malloc(size, kind));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    *(struct resource *)holders[i] = (struct resource){.flags = 1, .tag = i + 1};
  return kind;
}

static void check_disclaimed_once_dead(size_t size) {
  fill_with_resources(size, 0);
  collect_and_sweep();
  CHECK_EQ(count_disclaimed(), 0);
  drop_holders();
  collect_and_sweep();
  CHECK_GE(count_disclaimed(), NEARLY_ALL);
}

CASE(small_objects_are_disclaimed_once_dead) {
  check_disclaimed_once_dead(sizeof(struct resource));
}

CASE(large_objects_are_disclaimed_once_dead) {
  check_disclaimed_once_dead(100 * KIB);
}

CASE(refusal_keeps_the_object_for_a_later_cycle) {
  int kind = fill_with_resources(sizeof(struct resource), 0);
  refuse = true;
  drop_holders();
  collect_and_sweep();
  for (int i = 0; i < 2000; i++)
    CHECK(is_filled(GC_generic_malloc(sizeof(struct resource), kind), 0, sizeof(struct resource)));
  refuse = false;
  collect_and_sweep();
  CHECK_GE(count_disclaimed(), NEARLY_ALL);
}

CASE(explicit_free_does_not_ask) {
  fill_with_resources(sizeof(struct resource), 0);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_free(holders[i]);
  drop_holders();
  collect_and_sweep();
  CHECK_EQ(count_disclaimed(), 0);
}

CASE(mark_from_all_protects_what_the_procedure_reads) {
  fill_with_resources(sizeof(struct resource), 1);
  struct group *children = hold_in_word(2);
  children_must_be_intact = true;
  refuse = true;
  drop_holders();
  CHECK_KEPT(children);
  refuse = false;
  collect_and_sweep();
  CHECK_GE(count_disclaimed(), NEARLY_ALL);
  CHECK_FREED(children);
}

static void finalize_resource(void *object, void *data) {
  CHECK_EQ(data, disclaimed);
  CHECK_NE(((struct resource *)object)->tag, 0);
  disclaim(object);
}

static void *new_finalized(size_t size, size_t tag, const struct GC_finalizer_closure *closure) {
  struct resource *resource = GC_finalized_malloc(size, closure);
  CHECK(resource != NULL && is_filled(resource, 0, size));
  CHECK_EQ(GC_base(resource), (void **)resource - 1);
  resource->tag = tag;
  return resource;
}

static void check_finalized_malloc(size_t size) {
  GC_INIT();
  GC_init_finalized_malloc();
  GC_init_finalized_malloc();
  struct GC_finalizer_closure *closure = GC_malloc(sizeof *closure);
  *closure = (struct GC_finalizer_closure){finalize_resource, disclaimed};
  FILL_HOLDERS(new_finalized(size, holder + 1, closure));
  struct group *children = hold_in_word(2);
  children_must_be_intact = true;
  CHECK_KEPT(children);
  make_garbage(64 * KIB, sizeof *closure);
  CHECK_EQ(count_disclaimed(), 0);
  drop_holders();
  for (int i = 0; i < 3; i++) {
    collect();
    make_garbage(32 * KIB, WITNESS_SIZE);
  }
  CHECK_GE(count_disclaimed(), NEARLY_ALL);
}

CASE(finalized_malloc_calls_its_closure) {
  check_finalized_malloc(sizeof(struct resource));
}

CASE(finalized_malloc_gives_large_objects) {
  check_finalized_malloc(50 * KIB);
}

CASE(finalized_malloc_needs_no_interior_pointers) {
  GC_set_all_interior_pointers(0);
  check_finalized_malloc(sizeof(struct resource));
}
