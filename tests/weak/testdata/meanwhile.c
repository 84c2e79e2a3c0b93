/* The program changes what is reachable, by weak means, in a heap large enough for marking to take a while. */
#include "weak.h"

enum { SLOTS = 4096, BALLAST = 100000, COLLECTIONS = 12 };

/* Old, and so already marked when a collection is under way. */
static void **volatile ballast, **volatile holders;
static tansu_weak_table *volatile tables[2];

static void keep_changing(void (*change)(size_t slot, uint64_t *random)) {
  for (size_t i = 0; i < BALLAST; i++) {
    void **link = GC_malloc(sizeof *link);
    *link = ballast;
    ballast = link;
  }
  holders = GC_malloc(SLOTS * sizeof *holders);
  tables[0] = new_table();
  tables[1] = new_table();
  collect_fully();
  uint64_t random = 1;
  for (GC_word end = GC_get_gc_no() + COLLECTIONS; GC_get_gc_no() < end;) {
    change(random_below(&random, SLOTS), &random);
    CHECK(GC_malloc_atomic(2 * KIB) != NULL);
  }
}

/* A target has a part, which must be marked even if the target is revived late. */
static void **new_target(void) {
  void **target = GC_malloc(sizeof *target);
  *target = new_object();
  return target;
}

static tansu_weak references[SLOTS];
static size_t revived, replaced;

static void revive_or_drop(size_t slot, uint64_t *random UNUSED) {
  void **target = tansu_weak_get(references[slot]);
  if (holders[slot] != NULL) {
    CHECK_EQ(target, holders[slot]);
    check_contents(*target);
    holders[slot] = NULL;
  } else if (target != NULL) {
    holders[slot] = target;
    revived++;
  } else {
    replaced += references[slot] != 0;
    references[slot] = weak_to(new_target());
  }
}

CASE(targets_are_revived_through_references, LARGE) {
  keep_changing(revive_or_drop);
  CHECK(revived > 0 && replaced > 0);
}

/* A slot's key leads to a target by one entry, or by two in a row, the first in either table. */
static void move_entry(size_t slot, uint64_t *random) {
  void *key = holders[slot], **target = key == NULL ? new_target() : NULL;
  for (void *link = key; link != NULL;) {
    void *next = tansu_weak_table_get(tables[0], link);
    if (next == NULL)
      next = tansu_weak_table_get(tables[1], link);
    put(tables[0], link, NULL);
    put(tables[1], link, NULL);
    target = link;
    link = next;
  }
  check_contents(*target);
  if (key == NULL || random_below(random, 2))
    key = holders[slot] = new_object();
  if (random_below(random, 2)) {
    void *middle = new_object();
    put(tables[random_below(random, 2)], key, middle);
    key = middle;
  }
  put(tables[random_below(random, 2)], key, target);
}

CASE(values_move_between_keys_and_tables, LARGE) { keep_changing(move_entry); }

/* The keys are reachable by weak references alone, or by a holder for a while. */
static void revive_key(size_t slot, uint64_t *random) {
  void *key = tansu_weak_get(references[slot]);
  if (key == NULL) {
    references[slot] = weak_to(key = new_object());
    put(tables[0], key, new_target());
  }
  check_contents(*(void **)tansu_weak_table_get(tables[0], key));
  holders[slot] = random_below(random, 2) ? key : NULL;
}

CASE(keys_are_revived_with_their_values, LARGE) { keep_changing(revive_key); }

struct family {
  struct family *child;
  bool destroyed;
};

static void destroy_parent(void *object) {
  struct family *parent = object;
  CHECK(!parent->destroyed && (parent->child == NULL || !parent->child->destroyed));
  parent->destroyed = true;
  replaced++;
}

/* Only older instances become children, so there are no cycles. */
static void adopt_a_revived_child(size_t slot, uint64_t *random) {
  struct family *parent = tansu_alloc_instance(sizeof *parent, destroy_parent);
  parent->child = tansu_weak_get(references[random_below(random, SLOTS)]);
  CHECK(parent->child == NULL || !parent->child->destroyed);
  CHECK(holders[slot] == NULL || !((struct family *)holders[slot])->destroyed);
  references[slot] = weak_to(parent);
  holders[slot] = random_below(random, 4) ? NULL : parent;
}

CASE(old_instances_get_young_owners, LARGE) {
  keep_changing(adopt_a_revived_child);
  CHECK_GT(replaced, 0);
}
