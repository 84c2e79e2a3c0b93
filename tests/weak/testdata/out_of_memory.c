/* Without memory a call fails cleanly, and what was made before it is not lost. */
#include "weak.h"

#include <sys/resource.h>

enum { MANY = 200000 };

static void **volatile objects;
static struct rlimit usual_limit;

static void make_objects(void *(*make)(void)) {
  GC_set_warn_proc(GC_ignore_warn_proc);
  objects = GC_malloc(MANY * sizeof *objects);
  for (size_t i = 0; i < MANY; i++)
    objects[i] = make();
}

/* What is mapped stays, but nothing can be added to it. */
static void refuse_mappings(void) {
  clear_stack();
  CHECK_EQ(getrlimit(RLIMIT_AS, &usual_limit), 0);
  struct rlimit nothing = {.rlim_max = usual_limit.rlim_max};
  CHECK_EQ(setrlimit(RLIMIT_AS, &nothing), 0);
}

static void allow_mappings(void) { CHECK_EQ(setrlimit(RLIMIT_AS, &usual_limit), 0); }

CASE(references, LARGE) {
  tansu_weak *references = zeroed_memory(MANY * sizeof *references);
  make_objects(new_object);
  references[0] = weak_to(objects[0]);
  refuse_mappings();
  size_t made = 1;
  while (made < MANY && (references[made] = tansu_make_weak(objects[made])) != 0)
    made++;
  CHECK_LT(made, MANY);
  GC_gcollect();
  allow_mappings();
  for (size_t i = 0; i < MANY; i++)
    CHECK_EQ(tansu_weak_get(i < made ? references[i] : weak_to(objects[i])), objects[i]);
}

CASE(table_entries, LARGE) {
  tansu_weak_table *table = new_table();
  make_objects(new_object);
  put(table, objects[0], objects[0]);
  refuse_mappings();
  size_t made = 1;
  while (made < MANY && tansu_weak_table_put(table, objects[made], objects[made]))
    made++;
  CHECK_LT(made, MANY);
  GC_gcollect();
  CHECK_EQ(count_keys(table), made);
  allow_mappings();
  for (size_t i = 0; i < MANY; i++)
    CHECK_EQ(tansu_weak_table_get(table, objects[i]), i < made ? objects[i] : NULL);
}

CASE(marking_a_chain_of_entries, LARGE) {
  tansu_weak_table *table = new_table();
  GC_disable();
  make_objects(new_object);
  for (size_t i = MANY - 1; i > 0; i--) {
    put(table, objects[i - 1], objects[i]);
    objects[i] = NULL;
  }
  GC_enable();
  refuse_mappings();
  GC_gcollect();
  allow_mappings();
  make_garbage(MIB);
  size_t length = 0;
  for (void *link = objects[0]; link != NULL; link = tansu_weak_table_get(table, link), length++)
    check_contents(link);
  CHECK_EQ(length, MANY);
}

struct owned {
  struct owned *child;
  bool destroyed;
};

static size_t destroyed;

static void destroy(void *object) {
  struct owned *owned = object;
  CHECK(!owned->destroyed && (owned->child == NULL || !owned->child->destroyed));
  owned->destroyed = true;
  destroyed++;
}

static void *new_owner(void) {
  struct owned *child = tansu_alloc_instance(sizeof *child, destroy), *owner = tansu_alloc_instance(sizeof *owner, destroy);
  owner->child = child;
  return owner;
}

CASE(ordering_destructors, LARGE) {
  make_objects(new_owner);
  memset(objects, 0, MANY * sizeof *objects);
  refuse_mappings();
  collect_fully();
  allow_mappings();
  collect_fully();
  CHECK_MOST(destroyed, 2 * MANY);
}

static void *answer_with_nothing(size_t size UNUSED) {
  static char nothing[256];
  return nothing;
}

CASE(instances_at_the_heaps_limit, LARGE) {
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_set_max_heap_size(8 * MIB);
  CHECK_EQ(tansu_alloc_instance(SIZE_MAX, destroy), NULL);
  CHECK_EQ(tansu_alloc_instance(SIZE_MAX - 8, destroy), NULL);

  /* Dead instances are destroyed and reused before a lack of memory is reported. */
  for (size_t i = 0; i < MANY; i++)
    CHECK(tansu_alloc_instance(200, destroy) != NULL);

  struct owned *volatile list = NULL;
  for (struct owned *made; (made = tansu_alloc_instance(200, destroy)) != NULL; list = made)
    made->child = list;
  CHECK_MOST(destroyed, MANY);
  CHECK(list != NULL && !list->destroyed);

  GC_set_oom_fn(answer_with_nothing);
  CHECK_EQ(tansu_alloc_instance(16 * MIB, destroy), answer_with_nothing(0));
}
