/* Every way of writing a pointer to every kind of old object is seen. */
#include "places.h"

#include <gc_typed.h>

enum { LARGE_WORDS = 64 * 1024, TYPED_WORDS = 16 };

/* Reads each weak reference that is not yet cleared, as a weak table would. */
static NOINLINE void revive(const struct batch *batch) {
  for (size_t i = 0; i < BATCH; i++) {
    erase(&places[i]);
    if (batch->objects[i].link != 0)
      put(&places[i], reveal(batch->objects[i].address));
  }
}

/* Only links know of these objects until marking has passed their places, so that
 * nothing but the record of the writes can save them. */
static void check_writes_after_marking(size_t steps) {
  await_collection();
  use_up_reserved_slots();
  struct batch *batch = place_objects(NULL);
  enter_cycle();
  for (size_t i = 0; i < steps; i++)
    tansu_step(20);
  size_t dead = count_freed(batch->objects, BATCH); /* if the steps ended the cycle */
  revive(batch);
  await_collection();
  CHECK_EQ(count_freed(batch->objects, BATCH), dead);
}

static void check_holders(void *(*allocate)(size_t), size_t holders, size_t words) {
  start();
  make_places(allocate, holders, words);
  check_writes_with_expected_kind();
  for (size_t steps = 0; steps <= 8 && expected_kind == TANSU_CONCURRENT; steps += 2)
    check_writes_after_marking(steps);
}

CASE(small_objects) {
  check_holders(GC_malloc, PLACES, 3);
}

CASE(objects_that_straddle_pages) {
  check_holders(GC_malloc, PLACES, 700);
}

CASE(large_objects) {
  check_holders(GC_malloc, 4, LARGE_WORDS);
}

CASE(object_of_many_chunks) {
  check_holders(GC_malloc, 1, 5 * MIB / sizeof(void *));
}

CASE(small_uncollectable_objects) {
  check_holders(GC_malloc_uncollectable, PLACES, 60);
}

CASE(large_uncollectable_objects) {
  check_holders(GC_malloc_uncollectable, 2, LARGE_WORDS);
}

static GC_descr pointer_in_last_word(void) {
  GC_word bitmap[1] = {0};
  GC_set_bit(bitmap, TYPED_WORDS - 1);
  return GC_make_descriptor(bitmap, TYPED_WORDS);
}

static void *allocate_typed(size_t size) {
  return GC_malloc_explicitly_typed(size, pointer_in_last_word());
}

CASE(typed_objects) {
  check_holders(allocate_typed, PLACES, TYPED_WORDS);
}

static void *allocate_typed_array(size_t size) {
  size_t element_size = TYPED_WORDS * sizeof(void *);
  return GC_calloc_explicitly_typed(size / element_size, element_size, pointer_in_last_word());
}

CASE(typed_arrays) {
  check_holders(allocate_typed_array, 4, 16 * 1024);
}

static void read_from_pipe(void **holder, size_t word, void *pointer) {
  int ends[2];
  CHECK_EQ(pipe(ends), 0);
  CHECK_EQ(write(ends[1], &pointer, sizeof pointer), sizeof pointer);
  CHECK_EQ(read(ends[0], &holder[word], sizeof pointer), sizeof pointer);
  close(ends[0]);
  close(ends[1]);
  barrier(holder);
  GC_reachable_here(pointer);
}

CASE(read_into_small_objects) {
  write_pointer = read_from_pipe;
  check_holders(GC_malloc, PLACES, 60);
}

CASE(read_into_large_objects) {
  write_pointer = read_from_pipe;
  check_holders(GC_malloc, 4, LARGE_WORDS);
}

static void store_and_dirty(void **holder, size_t word, void *pointer) {
  GC_ptr_store_and_dirty(&holder[word], pointer);
}

CASE(ptr_store_and_dirty) {
  write_pointer = store_and_dirty;
  check_holders(GC_malloc, 4, LARGE_WORDS);
}

static void write_and_check(void) {
  check_survival(leave_work_pending());
}

CASE(writes_by_another_thread) {
  start_tracking_small_places();
  run_thread(REGISTERED, write_and_check);
}

static struct batch *left_by_thread;

static void write_and_end(void) {
  left_by_thread = leave_work_pending();
}

CASE(writes_by_a_thread_that_ended) {
  start_tracking_small_places();
  run_thread(REGISTERED, write_and_end);
  check_survival(left_by_thread);
}

/* These holders grow old without a major collection, in blocks that are still being allocated from. */
static NOINLINE void make_places_among_garbage(void) {
  for (size_t i = 0; i < PLACES; i++) {
    void *holder = GC_malloc(200);
    CHECK(holder != NULL && GC_malloc(200) != NULL);
    hang_on_chain(i * CHAIN_LINKS / PLACES, holder);
    places[i] = (struct place){hide(holder), 0, false};
  }
}

CASE(holders_beside_new_objects) {
  start();
  make_places_among_garbage();
  await_collection();
  struct batch *batch = leave_work_pending();
  for (size_t i = 0; i < 2 * PLACES; i++)
    CHECK(GC_malloc(200) != NULL);
  check_survival(batch);
  check_writes_with_expected_kind();
}

CASE(holders_in_memory_that_was_given_back) {
  start();
  await_kind(expected_kind);
  GC_free(GC_malloc(8 * MIB));
  GC_gcollect_and_unmap();
  make_places(GC_malloc, 4, LARGE_WORDS);
  check_writes_with_expected_kind();
}

/* Gives each place a holder of a new size, which must bring the pointer along. */
static NOINLINE void resize_holders(void **holders, size_t size) {
  for (size_t i = 0; i < PLACES; i++) {
    void *resized = GC_realloc(holders[i], size);
    CHECK(resized != NULL);
    store(holders, i, resized);
    places[i] = (struct place){hide(resized), 0, false};
  }
}

static NOINLINE hidden_pointer new_table_at_end_of_chain(void) {
  void *table = GC_malloc(PLACES * sizeof(void *));
  CHECK(table != NULL);
  hang_on_chain(CHAIN_LINKS - 1, table);
  return hide(table);
}

CASE(realloc_during_a_cycle) {
  static const size_t sizes[] = {100, 3000, 40000, 20, 500};
  start();
  hidden_pointer holders = new_table_at_end_of_chain();
  resize_holders(reveal(holders), 8);
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    struct batch *batch = plant_young_objects();
    enter_cycle();
    resize_holders(reveal(holders), sizes[i]);
    await_collection();
    check_alive(batch);
  }
}

/* The marker may have any of these holders marked, or waiting on its stack. */
static NOINLINE void free_and_replace_holders(void **holders, size_t size) {
  for (size_t i = 0; i < PLACES; i++) {
    void *pointer = pointer_at(&places[i]);
    GC_free(holders[i]);
    holders[i] = NULL;
    if (i % 2 == 0)
      memset(GC_malloc_atomic(size), 0xa5, size);
    void **replacement = GC_malloc(size);
    CHECK(replacement != NULL && replacement[0] == NULL);
    store(replacement, 0, pointer);
    store(holders, i, replacement);
    places[i].holder = hide(replacement);
  }
}

static void check_freeing_holders(size_t size) {
  start();
  void **holders = new_roots(PLACES);
  resize_holders(holders, size);
  for (int round = 0; round < 2; round++) {
    struct batch *batch = leave_work_pending();
    free_and_replace_holders(holders, size);
    check_survival(batch);
  }
}

CASE(free_of_small_objects_during_a_cycle) {
  check_freeing_holders(100);
}

CASE(free_of_large_objects_during_a_cycle) {
  check_freeing_holders(40000);
}
