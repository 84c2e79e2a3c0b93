/* When, where and how often destructors run. order.c has their order. */
#include "weak.h"

#include <gc_mark.h>

enum { COUNT = 256 };

struct instance {
  void *part;
  struct instance *other;
  tansu_weak self;
  atomic_int destructions;
};

static atomic_size_t destroyed;
static struct instance *volatile kept[COUNT];

static void destroy(void *object) {
  struct instance *instance = object;
  CHECK_EQ(instance->destructions++, 0);
  CHECK_EQ(tansu_weak_get(instance->self), NULL);
  check_contents(instance->part);
  destroyed++;
}

static struct instance *new_instance(tansu_destructor destructor) {
  struct instance *instance = tansu_alloc_instance(sizeof *instance, destructor);
  CHECK(instance != NULL && instance->part == NULL && instance->destructions == 0);
  instance->part = new_object();
  instance->self = weak_to(instance);
  return instance;
}

static NOINLINE void keep_instances(tansu_destructor destructor) {
  for (size_t i = 0; i < COUNT; i++)
    kept[i] = new_instance(destructor);
}

static void drop_instances(void) {
  for (size_t i = 0; i < COUNT; i++)
    kept[i] = NULL;
}

static void make_dead_instances(tansu_destructor destructor) {
  keep_instances(destructor);
  drop_instances();
  clear_stack();
}

CASE(destroyed_once_and_only_when_dead) {
  keep_instances(destroy);
  collect_both_ways();
  CHECK_EQ(destroyed, 0);
  drop_instances();
  for (int i = 0; i < 3; i++)
    collect_both_ways();
  CHECK_MOST(destroyed, COUNT);
}

static void count(void *object UNUSED) { destroyed++; }

static NOINLINE void fill_instance(size_t i, size_t size) {
  char *instance = tansu_alloc_instance(size, count);
  CHECK_EQ(GC_base(instance), instance);
  CHECK_EQ((uintptr_t)instance % 16, 0);
  for (size_t byte = 0; byte < size; byte++)
    CHECK_EQ(instance[byte], 0);
  memset(instance, 0xff, size);
  if (size >= 8)
    ((void **)instance)[size / 8 - 1] = new_object();
  kept[i] = (struct instance *)instance;
}

static size_t size_for(size_t i) { return i < 200 ? i : (i - 199) * 1500; }

CASE(any_size_is_cleared_usable_and_scanned_to_its_end) {
  for (size_t i = 0; i < COUNT; i++)
    fill_instance(i, size_for(i));
  collect_both_ways();
  for (size_t i = 8; i < COUNT; i++)
    check_contents(((void **)kept[i])[size_for(i) / 8 - 1]);
  CHECK_EQ(destroyed, 0);
  drop_instances();
  collect_fully();
  CHECK_MOST(destroyed, COUNT);
}

CASE(without_a_destructor_it_is_an_ordinary_object) {
  static tansu_weak references[COUNT];
  keep_instances(NULL);
  CHECK_EQ(GC_get_kind_and_size(kept[0], NULL), GC_get_kind_and_size(new_object(), NULL));
  for (size_t i = 0; i < COUNT; i++)
    references[i] = kept[i]->self;
  drop_instances();
  collect_fully();
  CHECK_MOST(count_cleared(references, COUNT), COUNT);
}

/* Where destructors run. */

static void check_run_by(void (*call)(void)) {
  churn();
  GC_disable();
  make_dead_instances(destroy);
  GC_enable();
  churn();
  churn();
  CHECK_EQ(destroyed, 0);
  CHECK(GC_should_invoke_finalizers());
  call();
  CHECK_MOST(destroyed, COUNT);
}

static void invoke_finalizers(void) { CHECK_MOST(GC_invoke_finalizers(), COUNT); }

static void allocate_instances(void) {
  for (size_t i = 0; i < 100000 && destroyed < COUNT; i++)
    kept[0] = tansu_alloc_instance(8, destroyed ? NULL : count);
}

CASE(run_by_invoking_finalizers_and_not_by_other_allocation) { check_run_by(invoke_finalizers); }
CASE(run_by_allocating_instances) { check_run_by(allocate_instances); }
CASE(run_by_collecting) { check_run_by(GC_gcollect); }
CASE(run_by_compacting) { check_run_by(tansu_compact); }

static void destroy_and_collect(void *object) {
  static int depth;
  CHECK_EQ(depth++, 0);
  CHECK(tansu_is_destroying());
  if (destroyed % 32 == 0) {
    new_instance(destroy);
    GC_gcollect();
    GC_invoke_finalizers();
    make_garbage(16 * KIB);
  }
  destroy(object);
  depth--;
}

CASE(never_inside_one_another) {
  make_dead_instances(destroy_and_collect);
  collect_fully();
  CHECK_MOST(destroyed, COUNT);
  CHECK(!tansu_is_destroying());
}

static void check_not_destroying(void) { CHECK(!tansu_is_destroying()); }

static void ask_another_thread(void *object) {
  if (destroyed == 0)
    run_thread(REGISTERED, check_not_destroying);
  destroy(object);
}

CASE(destroying_is_the_state_of_one_thread) {
  make_dead_instances(ask_another_thread);
  collect_fully();
  CHECK_MOST(destroyed, COUNT);
}

static void destroy_and_pause_once(void *object) {
  destroy(object);
  if (destroyed == 1)
    pause_thread();
}

static void destroy_a_batch(void) {
  make_dead_instances(destroy_and_pause_once);
  collect_fully();
}

static void destroy_the_rest(void) {
  collect_fully();
  CHECK_MOST(destroyed, COUNT);
}

static void destroy_the_rest_in_a_child(void) { run_in_child(destroy_the_rest); }

CASE(a_child_destroys_what_a_vanished_thread_had_taken) {
  while_paused(REGISTERED, destroy_a_batch, destroy_the_rest_in_a_child);
  CHECK_MOST(destroyed, COUNT);
}

/* Resurrection. */

static void resurrect(void *object) {
  kept[destroyed] = object;
  destroy(object);
}

CASE(a_resurrected_instance_stays_whole_and_is_not_destroyed_again) {
  static tansu_weak references[COUNT];
  make_dead_instances(resurrect);
  collect_fully();
  size_t count = destroyed;
  CHECK_MOST(count, COUNT);
  collect_both_ways();
  for (size_t i = 0; i < count; i++) {
    check_contents(kept[i]->part);
    CHECK_EQ(tansu_weak_get(kept[i]->self), NULL);
    CHECK_EQ(tansu_begin_destruction(kept[i]), 0);
    references[i] = weak_to(kept[i]->part);
  }
  drop_instances();
  collect_fully();
  CHECK_MOST(count_cleared(references, count), count);
}

/* The program's own requests. */

CASE(a_request_is_granted_once_and_replaces_the_collectors) {
  keep_instances(destroy);
  for (size_t i = 0; i < COUNT; i++) {
    CHECK_EQ(tansu_begin_destruction(kept[i]), 1);
    destroy(kept[i]);
    CHECK_EQ(tansu_begin_destruction(kept[i]), 0);
  }
  collect_both_ways();
  check_contents(kept[0]->part);
  drop_instances();
  collect_both_ways();
  CHECK_EQ(destroyed, COUNT);
}

CASE(a_request_for_an_ordinary_object_is_granted) {
  void *object = new_object();
  tansu_weak reference = weak_to(object);
  CHECK_EQ(tansu_begin_destruction(object), 1);
  CHECK_EQ(tansu_weak_get(reference), NULL);
  CHECK_EQ(tansu_begin_destruction(&reference), 1);
}

CASE(a_freed_instance_is_not_destroyed) {
  keep_instances(destroy);
  for (size_t i = 0; i < COUNT; i++)
    GC_free(kept[i]);
  drop_instances();
  collect_both_ways();
  CHECK_EQ(destroyed, 0);
}

CASE(a_request_for_a_large_instance_is_granted_once) {
  kept[0] = tansu_alloc_instance(MIB, count);
  tansu_weak reference = weak_to(kept[0]);
  CHECK_EQ(tansu_begin_destruction(kept[0]), 1);
  CHECK_EQ(tansu_begin_destruction(kept[0]), 0);
  CHECK_EQ(tansu_weak_get(reference), NULL);
  drop_instances();
  collect_fully();
  CHECK_EQ(destroyed, 0);
}

static void resize_an_instance(void) { kept[0] = GC_realloc(new_instance(destroy), KIB); }

CASE(resizing_is_refused_with_a_message) {
  capture_stderr();
  CHECK_EQ(WTERMSIG(wait_status_after(resize_an_instance)), SIGABRT);
  CHECK_CONTAINS(captured_stderr(), "cannot be resized");
}

static size_t granted;

static void destroy_with_other(void *object) {
  struct instance *instance = object;
  CHECK_EQ(tansu_begin_destruction(instance), 0);
  if (tansu_begin_destruction(instance->other)) {
    destroy(instance->other);
    granted++;
  }
  destroy(instance);
}

static NOINLINE void make_dead_owners_of_kept(void) {
  for (size_t i = 0; i < COUNT; i++)
    new_instance(destroy_with_other)->other = kept[i];
}

static void check_live_children_are_spared(tansu_destructor destructor) {
  keep_instances(destructor);
  make_dead_owners_of_kept();
  collect_both_ways();
  CHECK_MOST(destroyed, COUNT);
  CHECK_EQ(granted, 0);
  for (size_t i = 0; i < COUNT; i++)
    CHECK_EQ(tansu_weak_get(kept[i]->self), kept[i]);
}

CASE(a_dead_owner_may_not_destroy_a_live_instance) { check_live_children_are_spared(destroy); }
CASE(a_dead_owner_may_not_destroy_a_live_ordinary_object) { check_live_children_are_spared(NULL); }

CASE(a_dead_owner_may_destroy_a_dead_child) {
  keep_instances(destroy);
  GC_disable();
  make_dead_owners_of_kept();
  drop_instances();
  GC_enable();
  collect_fully();
  CHECK_MOST(granted, COUNT);
}

/* As `delete` would. */
static void destroy_and_free_other(void *object) {
  struct instance *other = ((struct instance *)object)->other;
  destroy_with_other(object);
  GC_free(other);
  make_garbage(KIB);
}

static NOINLINE void make_owners_that_free(void) {
  for (size_t i = 0; i < COUNT; i++) {
    struct instance *child = new_instance(destroy);
    (kept[i] = new_instance(destroy_and_free_other))->other = child;
  }
}

CASE(a_dead_owner_may_free_a_dead_child) {
  make_owners_that_free();
  drop_instances();
  collect_fully();
  CHECK_MOST(granted, COUNT);
  CHECK_EQ(destroyed, 2 * granted);
}

static void destroy_a_temporary(void *object) {
  ((struct instance *)object)->other = new_instance(destroy);
  destroy_with_other(object);
}

CASE(a_destructor_may_destroy_what_it_made) {
  make_dead_instances(destroy_a_temporary);
  collect_fully();
  CHECK_MOST(granted, COUNT);
  CHECK_EQ(destroyed, 2 * granted);
}

/* Threads. */

static void request_every_destruction(void) {
  for (size_t i = 0; i < COUNT; i++)
    if (tansu_begin_destruction(kept[i]))
      destroy(kept[i]);
}

CASE(one_of_racing_requests_is_granted) {
  keep_instances(destroy);
  race(UNKNOWN, request_every_destruction, request_every_destruction);
  CHECK_EQ(destroyed, COUNT);
}

/* The two of a pair reach each other, so they die together. */
struct half {
  struct half *other;
  pthread_t destroyer;
};

static atomic_size_t halves_made;

static void destroy_half(void *object) {
  struct half *half = object;
  CHECK_EQ(half->destroyer, 0);
  half->destroyer = pthread_self();
  CHECK(half->other->destroyer == 0 || half->other->destroyer == half->destroyer);
  destroyed++;
}

static void make_pairs(void) {
  for (int i = 0; i < 100; i++) {
    struct half *half = tansu_alloc_instance(sizeof *half, destroy_half);
    half->other = tansu_alloc_instance(sizeof *half, destroy_half);
    half->other->other = half;
    halves_made += 2;
  }
}

static void keep_making_pairs(void) {
  for (; racing; usleep(100))
    make_pairs();
}

CASE(those_that_die_together_are_destroyed_by_one_thread) {
  race(UNKNOWN, keep_making_pairs, make_pairs);
  collect_fully();
  CHECK_MOST(destroyed, halves_made);
}

CASE(memory_stays_flat, LARGE) {
  for (size_t i = 0; i < 4 * MILLION; i++)
    tansu_alloc_instance(64, count);
  CHECK_GT(destroyed, 3 * MILLION);
  CHECK_LT(GC_get_heap_size(), 64 * MIB);
}
