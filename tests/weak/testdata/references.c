/* Weak references. */
#include "weak.h"

enum { COUNT = 256, OBJECT_SIZE = OBJECT_WORDS * sizeof(void *) };

static tansu_weak references[COUNT];
static void *volatile kept[COUNT];

/* Each reference is that far into its object. */
static NOINLINE void make_targets(tansu_weak *into, size_t offset) {
  for (size_t i = 0; i < COUNT; i++)
    into[i] = weak_to((char *)(kept[i] = new_object()) + offset);
}

static NOINLINE void check_targets(const tansu_weak *from, size_t offset) {
  for (size_t i = 0; i < COUNT; i++) {
    CHECK_EQ(tansu_weak_get(from[i]), (char *)kept[i] + offset);
    CHECK_EQ(tansu_make_weak((char *)kept[i] + offset), from[i]);
    check_contents(kept[i]);
  }
}

static void drop_targets(void) {
  for (size_t i = 0; i < COUNT; i++)
    kept[i] = NULL;
}

static void check_life_and_death(tansu_weak *place, size_t offset) {
  make_targets(place, offset);
  collect_both_ways();
  check_targets(place, offset);
  drop_targets();
  collect_fully();
  CHECK_MOST(count_cleared(place, COUNT), COUNT);
}

CASE(kept_in_static_data) { check_life_and_death(references, 0); }
CASE(kept_in_mallocs_memory) { check_life_and_death(zeroed_memory(sizeof references), 0); }
CASE(kept_in_a_scanned_object) { check_life_and_death(GC_malloc(sizeof references), 0); }
CASE(kept_in_a_pointer_free_object) { check_life_and_death(GC_malloc_atomic(sizeof references), 0); }
CASE(to_the_middle_of_an_object) { check_life_and_death(references, 17); }
CASE(to_just_past_an_object) { check_life_and_death(references, OBJECT_SIZE); }

CASE(to_the_middle_with_interior_pointers_off) {
  GC_set_all_interior_pointers(0);
  check_life_and_death(references, 17);
}

static NOINLINE void make_large_targets(size_t count, size_t size) {
  for (size_t i = 0; i < count; i++)
    references[i] = weak_to((char *)(kept[i] = GC_malloc_atomic(size)) + size - 1 - i);
}

CASE(to_the_far_end_of_a_large_object) {
  make_large_targets(16, 8 * MIB);
  collect_fully();
  for (size_t i = 0; i < 16; i++)
    CHECK_EQ(tansu_weak_get(references[i]), (char *)kept[i] + 8 * MIB - 1 - i);
  drop_targets();
  collect_fully();
  CHECK_GE(count_cleared(references, 16), 14);
}

CASE(nothing_and_foreign_addresses) {
  CHECK_EQ(tansu_weak_get(0), NULL);
  CHECK_EQ(tansu_make_weak(NULL), 0);
  tansu_clear_weak(NULL);
  int local = 0;
  void *foreign[] = {&local, references, malloc(1), (void *)1};
  for (size_t i = 0; i < COUNT_OF(foreign); i++)
    references[i] = weak_to(foreign[i]);
  collect_both_ways();
  for (size_t i = 0; i < COUNT_OF(foreign); i++) {
    CHECK_EQ(tansu_weak_get(references[i]), foreign[i]);
    CHECK_EQ(references[i], foreign[i]); /* which lets a static initialiser be a reference */
  }
}

CASE(to_an_uncollectable_object) {
  tansu_weak reference = weak_to(GC_malloc_uncollectable(OBJECT_SIZE));
  collect_both_ways();
  CHECK(tansu_weak_get(reference) != NULL);
  GC_free(tansu_weak_get(reference));
  CHECK_EQ(tansu_weak_get(reference), NULL);
}

CASE(young_targets_die_in_collections_that_come_by_themselves) {
  churn();
  GC_disable();
  make_targets(references, 0);
  drop_targets();
  GC_enable();
  churn();
  churn();
  CHECK_MOST(count_cleared(references, COUNT), COUNT);
}

CASE(a_dead_reference_never_finds_a_later_object) {
  static tansu_weak dead[COUNT];
  make_targets(dead, 0);
  drop_targets();
  collect_fully();
  size_t cleared = count_cleared(dead, COUNT);
  CHECK_MOST(cleared, COUNT);
  for (int round = 0; round < 20; round++) {
    make_targets(references, 0);
    CHECK_GE(count_cleared(dead, COUNT), cleared);
    collect_fully();
  }
}

CASE(one_slot_freed_and_reused_many_times, LARGE) {
  void *first = new_object();
  tansu_weak dead = weak_to(first);
  GC_free(first);
  for (size_t i = 0; i < MILLION / 4; i++) {
    void *object = new_object();
    CHECK_NE(weak_to(object), dead);
    CHECK_EQ(tansu_weak_get(dead), NULL);
    GC_free(object);
  }
}

CASE(freeing_clears_at_once) {
  size_t sizes[] = {1, 40, 3000, 100 * KIB};
  for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
    size_t size = sizes[i / 2];
    char *object = (i % 2 ? GC_malloc : GC_malloc_atomic)(size);
    tansu_weak start = weak_to(object), end = weak_to(object + size - 1);
    GC_free(object);
    CHECK_EQ(tansu_weak_get(start), NULL);
    CHECK_EQ(tansu_weak_get(end), NULL);
  }
}

CASE(freeing_a_debug_object_clears_too) {
  void *object = GC_debug_malloc(40, GC_EXTRAS);
  tansu_weak reference = weak_to(object);
  GC_debug_free(object);
  CHECK_EQ(tansu_weak_get(reference), NULL);
}

CASE(reallocating_clears_if_the_object_is_replaced) {
  void *object = GC_malloc(8);
  for (size_t size = 9; size < 2 * MIB; size += size / 2) {
    tansu_weak reference = weak_to(object);
    hidden_pointer old = hide(object);
    object = GC_realloc(object, size);
    CHECK_EQ(tansu_weak_get(reference), hide(object) == old ? object : NULL);
  }
  tansu_weak last = weak_to(object);
  CHECK_EQ(GC_realloc(object, 0), NULL);
  CHECK_EQ(tansu_weak_get(last), NULL);
}

CASE(clearing_reaches_every_existing_reference_and_no_later_one) {
  char *object = new_object(), *other = new_object();
  tansu_weak start = weak_to(object), inside = weak_to(object + 9), to_other = weak_to(other);
  tansu_clear_weak(object + 3);
  tansu_weak later = weak_to(object);
  collect_both_ways();
  CHECK_EQ(tansu_weak_get(start), NULL);
  CHECK_EQ(tansu_weak_get(inside), NULL);
  CHECK_EQ(tansu_weak_get(later), object);
  CHECK_EQ(tansu_weak_get(to_other), other);
  check_contents(object);
}

/* Finalizers. Each owner is finalizable, and is all that reaches its part. */

struct owner {
  void *part;
  tansu_weak to_self, to_part;
};

static size_t resurrected;

static void check_cleared_and_resurrect(void *object, void *unused UNUSED) {
  struct owner *owner = object;
  CHECK_EQ(tansu_weak_get(owner->to_self), NULL);
  CHECK_EQ(tansu_weak_get(owner->to_part), NULL);
  check_contents(owner->part);
  kept[resurrected++] = owner;
}

static NOINLINE void make_owners(__typeof__(GC_register_finalizer) *register_finalizer) {
  for (size_t i = 0; i < COUNT; i++) {
    struct owner *owner = GC_NEW(struct owner);
    owner->part = new_object();
    owner->to_self = weak_to(owner);
    owner->to_part = weak_to(owner->part);
    register_finalizer(owner, check_cleared_and_resurrect, NULL, NULL, NULL);
  }
}

static void check_cleared_before(__typeof__(GC_register_finalizer) *register_finalizer) {
  make_owners(register_finalizer);
  collect_both_ways();
  CHECK_MOST(resurrected, COUNT);
  size_t count = resurrected;
  for (size_t i = 0; i < count; i++)
    references[i] = weak_to(kept[i]);
  collect_both_ways();
  for (size_t i = 0; i < count; i++) {
    struct owner *owner = kept[i];
    CHECK_EQ(tansu_weak_get(owner->to_self), NULL);
    CHECK_EQ(tansu_weak_get(references[i]), owner);
  }
}

CASE(cleared_before_ordered_finalizers) { check_cleared_before(GC_register_finalizer); }
CASE(cleared_before_unordered_finalizers) { check_cleared_before(GC_register_finalizer_no_order); }

static tansu_weak to_movables[MOVABLES];

static NOINLINE void check_references_to_movables(void) {
  for (size_t i = 0; i < MOVABLES; i++) {
    CHECK_EQ(tansu_weak_get(to_movables[i]), &movables[i]->rest[i % 8]);
    CHECK_EQ(tansu_make_weak(&movables[i]->rest[i % 8]), to_movables[i]);
    CHECK_EQ(movables[i]->number, i);
  }
}

static NOINLINE void refer_to_movables(void) {
  make_sparse_movables();
  for (size_t i = 0; i < MOVABLES; i++)
    to_movables[i] = weak_to(&movables[i]->rest[i % 8]);
}

CASE(follows_a_moved_object) {
  refer_to_movables();
  move_movables();
  check_references_to_movables();
  movables = NULL;
  collect_fully();
  CHECK_MOST(count_cleared(to_movables, MOVABLES), MOVABLES);
}

/* Threads. A reader must get NULL, or an object that then stays whole for as long as it holds it. */

static _Atomic tansu_weak shared[COUNT];
static atomic_size_t reads_of_objects;

static void replace_shared(void) {
  for (size_t i = 0; i < COUNT; i++)
    shared[i] = weak_to(kept[i] = new_object());
  for (size_t before = reads_of_objects; reads_of_objects < before + COUNT;)
    sched_yield();
  drop_targets();
}

static void read_shared(void) {
  void *volatile held[8] = {NULL};
  for (size_t i = 0; racing; i++) {
    void *object = tansu_weak_get(shared[i % COUNT]);
    if (object != NULL) {
      held[i / 37 % COUNT_OF(held)] = object;
      reads_of_objects++;
    }
    if (held[i % COUNT_OF(held)] != NULL)
      check_contents(held[i % COUNT_OF(held)]);
    if (i % 1024 == 0)
      sched_yield();
  }
}

CASE(reads_race_with_collections) { race(REGISTERED, read_shared, replace_shared); }
CASE(reads_of_unregistered_threads_race_with_collections) { race(UNKNOWN, read_shared, replace_shared); }

static void read_movables(void) {
  for (size_t i = 0; racing; i = (i + 1) % MOVABLES) {
    char *inside = tansu_weak_get(to_movables[i]);
    CHECK(inside != NULL);
    CHECK_EQ(((struct movable *)(inside - i % 8 - offsetof(struct movable, rest)))->number, i);
    if (i == 0)
      sched_yield();
  }
}

CASE(reads_race_with_compaction) {
  refer_to_movables();
  race(UNKNOWN, read_movables, move_movables);
  check_references_to_movables();
}

static void refer_to_kept(void) {
  while (racing) {
    for (size_t i = 0; i < COUNT; i++) {
      tansu_weak mine = weak_to(kept[i]), first = atomic_exchange(&shared[i], mine);
      CHECK(first == 0 || first == mine);
    }
    sched_yield();
  }
}

CASE(threads_get_the_same_reference) {
  for (size_t i = 0; i < COUNT; i++)
    kept[i] = new_object();
  race(UNKNOWN, refer_to_kept, collect_fully);
}

static void read_and_pause(void) {
  void *volatile held[COUNT];
  for (size_t i = 0; i < COUNT; i++)
    held[i] = tansu_weak_get(references[i]);
  pause_thread();
  for (size_t i = 0; i < COUNT; i++) {
    CHECK_EQ(tansu_weak_get(references[i]), held[i]);
    check_contents(held[i]);
  }
}

static void drop_and_collect(void) {
  drop_targets();
  collect_both_ways();
}

CASE(what_an_unregistered_thread_has_read_stays_alive) {
  make_targets(references, 0);
  while_paused(UNKNOWN, read_and_pause, drop_and_collect);
}

static void check_first_targets(void) { check_targets(references, 0); }

static void pause_then_read(void) {
  CHECK_EQ(count_cleared(references, COUNT), 0);
  pause_thread();
  CHECK_EQ(count_cleared(references, COUNT), 0);
  sem_post(&paused);
}

CASE(reading_takes_no_lock) {
  make_targets(references, 0);
  struct thread reader = start_thread(REGISTERED, pause_then_read);
  wait_for(&paused);
  GC_alloc_lock();
  sem_post(&resumed);
  wait_for(&paused);
  GC_alloc_unlock();
  join_thread(reader);
}

CASE(references_survive_a_fork) {
  make_targets(references, 0);
  run_in_child(check_first_targets);
}

CASE(dead_references_leave_nothing_behind, LARGE) {
  struct tansu_memory memory[2];
  for (int half = 0; half < 2; half++) {
    for (size_t i = 0; i < MILLION; i++)
      weak_to(new_object());
    collect_fully();
    tansu_get_memory(&memory[half]);
  }
  CHECK_LT(memory[1].tables, memory[0].tables + 6 * MIB);
  CHECK_LT(memory[1].live, MIB);
}
