/* The central check: objects stay alive when their only pointers are written to old places,
 * and while those pointers move from place to place. */
#ifndef PLACES_H
#define PLACES_H

#include "cycles.h"

/* Object i of a batch is in place i or in place BATCH + i. Marking reaches the first half early. */
enum { PLACES = 2 * BATCH };

static struct place {
  hidden_pointer holder;
  size_t word;
  bool outside; /* of what the collector scans by itself, so no barrier is due */
} places[PLACES];

/* How pointers get to places. */
static void (*write_pointer)(void **holder, size_t word, void *pointer) = store;

/* Spreads the places evenly over new holders, and those along the chain. */
static NOINLINE UNUSED void make_places(void *(*allocate)(size_t), size_t holders, size_t words) {
  size_t places_in_each = PLACES / holders;
  size_t stride = words / places_in_each;
  for (size_t i = 0; i < holders; i++) {
    void *holder = allocate(words * sizeof(void *));
    CHECK(holder != NULL);
    hang_on_chain(i * CHAIN_LINKS / holders, holder);
    for (size_t j = 0; j < places_in_each; j++)
      places[i * places_in_each + j] = (struct place){hide(holder), (j + 1) * stride - 1, false};
  }
  make_everything_old();
}

static inline void make_small_places(void) {
  make_places(GC_malloc, PLACES, 60);
}

static inline void *pointer_at(const struct place *place) {
  return ((void **)reveal(place->holder))[place->word];
}

static inline void put(const struct place *place, void *pointer) {
  void **holder = reveal(place->holder);
  if (place->outside)
    holder[place->word] = pointer;
  else
    write_pointer(holder, place->word, pointer);
}

/* Erasing needs no barrier, and one here might hide that another was missed. */
static inline void erase(const struct place *place) {
  if (pointer_at(place) != NULL)
    ((void **)reveal(place->holder))[place->word] = NULL;
}

static NOINLINE UNUSED struct batch *plant_young_objects(void) {
  struct batch *batch = zeroed_memory(sizeof *batch);
  use_up_reserved_slots();
  for (size_t i = 0; i < BATCH; i++) {
    erase(&places[i]);
    erase(&places[BATCH + i]);
    put(&places[i % 2 * BATCH + i], watch(&batch->objects[i], new_object()));
  }
  return batch;
}

static NOINLINE UNUSED void move_to_other_place(size_t index) {
  bool in_first_half = pointer_at(&places[index]) != NULL;
  const struct place *from = &places[in_first_half ? index : BATCH + index];
  const struct place *to = &places[in_first_half ? BATCH + index : index];
  put(to, pointer_at(from));
  erase(from);
}

/* Allocation advances a concurrent cycle, so some go from unscanned places to scanned ones. */
static inline void move_objects(void) {
  for (size_t i = 0; i < BATCH; i++) {
    move_to_other_place(i);
    clear_stack();
    allocate_a_little();
  }
}

/* Leaves writes that the collector has yet to learn of, in the middle of a cycle if there can be one. */
static inline struct batch *leave_work_pending(void) {
  struct batch *batch = plant_young_objects();
  enter_cycle();
  move_objects();
  return batch;
}

static inline void check_survival(const struct batch *batch) {
  await_collection();
  check_alive(batch);
  await_collection();
  check_alive(batch);
}

/* Holds whichever kinds of collection run. */
static inline void check_writes_are_seen(void) {
  struct batch *batch = plant_young_objects();
  await_collection();
  check_alive(batch);
  batch = plant_young_objects();
  move_objects();
  check_survival(batch);
}

static inline void check_writes_with_full_collections(void) {
  size_t before = count_partial_collections();
  check_writes_are_seen();
  check_garbage_is_freed();
  CHECK_EQ(count_partial_collections(), before);
}

static inline void check_writes_with_expected_kind(void) {
  await_kind(expected_kind);
  size_t before = tansu_collections(expected_kind);
  check_survival(leave_work_pending());
  check_writes_are_seen();
  CHECK_GT(tansu_collections(expected_kind), before);
  if (expected_kind == TANSU_FULL)
    CHECK_EQ(count_partial_collections(), 0);
}

/* For when the kernel's help is out of reach, which is nothing to the manual barrier. */
static inline void check_writes_without_kernel(void) {
  if (tracking == MANUAL)
    check_writes_with_expected_kind();
  else
    check_writes_with_full_collections();
}

/* Lost tracking comes back at a major collection. */
static inline void check_tracking_recovers(void) {
  GC_gcollect();
  check_writes_with_expected_kind();
}

static inline void start_tracking_small_places(void) {
  start();
  make_small_places();
  await_kind(expected_kind);
}

#endif
