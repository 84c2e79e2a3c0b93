/* tansu_scan_unaligned. */
#include "weak.h"

/* An odd stride puts the pointers at every alignment, with only zeros between them. */
enum { STRIDE = 17, PLACE_SIZE = BATCH * STRIDE };

static struct batch batch;
static char in_data[PLACE_SIZE];

static void store(char *at, uintptr_t word) {
  memcpy(at, &word, sizeof word);
  KEEP_ALIVE(at);
}

static NOINLINE void pack(char *place, size_t stride, uintptr_t added) {
  for (size_t i = 0; i < BATCH; i++)
    store(place + i * stride, (uintptr_t)watch(&batch.objects[i], new_object()) + added);
}

/* The place is old by the time that it is written. */
static void check_kept(char *place, size_t stride, uintptr_t added) {
  tansu_scan_unaligned();
  churn();
  pack(place, stride, added);
  collect_both_ways();
  check_alive(&batch);
  memset(place, 0, (BATCH - 1) * stride + sizeof(void *));
  KEEP_ALIVE(place);
  collect_fully();
  check_freed(&batch);
  KEEP_ALIVE(place);
}

static const uintptr_t TAG = (uintptr_t)0xbeef << 48;

CASE(in_an_object) { check_kept(GC_malloc(PLACE_SIZE), STRIDE, 0); }
CASE(in_an_uncollectable_object) { check_kept(GC_malloc_uncollectable(PLACE_SIZE), STRIDE, 0); }
CASE(in_static_data) { check_kept(in_data, STRIDE, 0); }
CASE(to_the_middle_of_an_object) { check_kept(in_data, STRIDE, 21); }
CASE(with_a_tag) { check_kept(GC_malloc(PLACE_SIZE), 8, TAG + 21); }
CASE(with_a_tag_and_unaligned) { check_kept(GC_malloc(PLACE_SIZE), STRIDE, TAG); }

CASE(on_the_stack) {
  char place[PLACE_SIZE] = {0};
  check_kept(place, STRIDE, 0);
}

CASE(in_mallocs_memory) {
  tansu_scan_all_memory(1);
  check_kept(zeroed_memory(PLACE_SIZE), STRIDE, 0);
}

CASE(with_interior_pointers_off) {
  GC_set_all_interior_pointers(0);
  check_kept(GC_malloc(PLACE_SIZE), STRIDE, 21);
}

/* Long objects are scanned in pieces, and written pages one at a time. */
CASE(across_the_pages_of_a_large_object) {
  char *object = GC_memalign(4 * KIB, (BATCH + 1) * 4 * KIB);
  check_kept(object + 4 * KIB - 3, 4 * KIB, 0);
}

static char *volatile holders[BATCH];

static NOINLINE void fill_ends(tansu_destructor destructor) {
  for (size_t i = 0; i < BATCH; i++) {
    holders[i] = tansu_alloc_instance(8 + i, destructor);
    store(holders[i] + i, (uintptr_t)watch(&batch.objects[i], new_object()));
  }
}

static void do_nothing(void *instance UNUSED) {}

static void check_ends(tansu_destructor destructor) {
  tansu_scan_unaligned();
  fill_ends(destructor);
  collect_both_ways();
  check_alive(&batch);
}

CASE(in_the_last_bytes_of_an_object) { check_ends(NULL); }
CASE(in_the_last_bytes_of_an_instance) { check_ends(do_nothing); }

CASE(stored_before_the_call_in_an_old_object) {
  holders[0] = GC_malloc(PLACE_SIZE);
  churn();
  GC_disable();
  pack(holders[0], STRIDE, 0);
  tansu_scan_unaligned();
  GC_enable();
  collect_both_ways();
  check_alive(&batch);
}

/* The search that orders destructors follows the same pointers. */

struct __attribute__((packed)) owner {
  char odd[3];
  struct owner *child;
  void *part;
  bool destroyed;
};

static size_t destroyed;

static void destroy(void *object) {
  struct owner *owner = object;
  check_contents(owner->part);
  CHECK(owner->child == NULL || !owner->child->destroyed);
  owner->destroyed = true;
  destroyed++;
}

static NOINLINE void make_owners(void) {
  for (size_t i = 0; i < BATCH; i++) {
    struct owner *child = tansu_alloc_instance(sizeof *child, destroy);
    child->part = new_object();
    struct owner *owner = tansu_alloc_instance(sizeof *owner, destroy);
    owner->part = new_object();
    owner->child = child;
  }
}

CASE(a_dead_owner_keeps_and_precedes_what_it_reaches) {
  tansu_scan_unaligned();
  GC_set_finalize_on_demand(1);
  make_owners();
  collect_both_ways();
  collect_fully();
  CHECK_MOST(destroyed, 2 * BATCH);
}

static NOINLINE void refer_weakly(tansu_weak *references) {
  for (size_t i = 0; i < BATCH; i++)
    references[i] = weak_to(new_object());
}

CASE(weak_references_are_not_taken_for_tagged_pointers) {
  static tansu_weak references[BATCH];
  tansu_scan_unaligned();
  refer_weakly(references);
  collect_both_ways();
  CHECK_MOST(count_cleared(references, BATCH), BATCH);
}

static NOINLINE void pack_movables(void) {
  make_sparse_movables();
  for (size_t i = 0; i < BATCH; i++)
    store(in_data + i * STRIDE, (uintptr_t)movables[i]);
}

CASE(a_movable_object_stays_where_it_is) {
  tansu_scan_unaligned();
  pack_movables();
  clear_stack();
  tansu_compact();
  for (size_t i = 0; i < BATCH; i++)
    CHECK_EQ(hide(movables[i]), first_addresses[i]);
}
