/* Finalizers and links notice deaths and nothing else, and what dies old is reclaimed. */
#include "places.h"

CASE(links_to_young_garbage_are_cleared) {
  start_tracking_small_places();
  check_garbage_is_freed();
}

static NOINLINE void add_finalizers(const struct batch *batch, GC_finalization_proc finalizer) {
  for (size_t i = 0; i < BATCH; i++)
    GC_register_finalizer(reveal(batch->objects[i].address), finalizer, NULL, NULL, NULL);
}

static void check_most_finalized(void) {
  GC_invoke_finalizers();
  CHECK_GE(finalized, BATCH - BATCH / 8);
  CHECK_LE(finalized, BATCH);
}

static void erase_places(void) {
  for (size_t i = 0; i < PLACES; i++)
    erase(&places[i]);
  clear_stack();
}

static NOINLINE void make_finalizable_garbage(GC_finalization_proc finalizer) {
  await_collection();
  use_up_reserved_slots();
  for (size_t i = 0; i < BATCH; i++)
    GC_register_finalizer(new_object(), finalizer, NULL, NULL, NULL);
}

CASE(young_garbage_is_finalized) {
  start_tracking_small_places();
  make_finalizable_garbage(count_finalized);
  await_death_of_young_garbage();
  check_most_finalized();
}

CASE(objects_in_old_places_are_finalized_only_once_dead) {
  start_tracking_small_places();
  struct batch *batch = leave_work_pending();
  add_finalizers(batch, count_finalized);
  check_survival(batch);
  GC_invoke_finalizers();
  CHECK_EQ(finalized, 0);

  erase_places();
  GC_gcollect();
  check_freed(batch);
  check_most_finalized();
}

static void ignore_death(UNUSED void *object, UNUSED void *data) {}

static NOINLINE struct batch *give_young_data_to_old_finalizers(void) {
  struct batch *data = zeroed_memory(sizeof *data);
  use_up_reserved_slots();
  for (size_t i = 0; i < BATCH; i++)
    GC_register_finalizer(reveal(places[i].holder), ignore_death, watch(&data->objects[i], new_object()), NULL, NULL);
  return data;
}

CASE(young_client_data_of_an_old_finalizer_is_kept) {
  start_tracking_small_places();
  enter_cycle();
  check_survival(give_young_data_to_old_finalizers());
}

static void check_child(void *parent, UNUSED void *data) {
  check_contents(*(void **)parent);
  finalized++;
}

static NOINLINE void make_finalizable_parents(void) {
  for (size_t i = 0; i < BATCH; i++) {
    void *parent = GC_malloc(sizeof(void *));
    GC_register_finalizer(parent, check_child, NULL, NULL, NULL);
    put(&places[i], parent);
  }
}

static NOINLINE void give_parents_children(void) {
  use_up_reserved_slots();
  for (size_t i = 0; i < BATCH; i++)
    store(pointer_at(&places[i]), 0, new_object());
}

CASE(finalizer_of_an_old_object_finds_its_young_child) {
  start_tracking_small_places();
  GC_set_finalize_on_demand(1);
  make_finalizable_parents();
  make_everything_old();
  enter_cycle();
  give_parents_children();
  erase_places();
  await_death_of_young_garbage();
  make_garbage(MIB); /* takes the place of any child that was freed */
  GC_gcollect();
  check_most_finalized();
}

static struct batch resurrected;

static void resurrect(void *object, UNUSED void *data) {
  put(&places[finalized], watch(&resurrected.objects[finalized], object));
  finalized++;
}

CASE(objects_resurrected_into_old_places_stay_alive) {
  start_tracking_small_places();
  GC_set_finalize_on_demand(1);
  make_finalizable_garbage(resurrect);
  await_death_of_young_garbage();
  enter_cycle();
  check_most_finalized();
  await_death_of_young_garbage();
  check_all_alive(resurrected.objects, finalized);
}

CASE(links_inside_an_old_object_are_cleared) {
  start();
  struct batch *table = GC_malloc_atomic(sizeof *table);
  CHECK(table != NULL);
  make_everything_old();
  use_up_reserved_slots();
  fill_batch(table, NULL);
  await_death_of_young_garbage();
  check_freed(table);
}

CASE(explicit_collection_during_a_cycle_is_exact) {
  start_tracking_small_places();
  struct batch *batch = leave_work_pending();
  struct batch *garbage = place_objects(NULL);
  size_t before = tansu_collections(TANSU_FULL);
  GC_gcollect();
  CHECK_EQ(tansu_collections(TANSU_FULL), before + 1);
  check_alive(batch);
  check_freed(garbage);

  enter_cycle();
  erase_places();
  GC_gcollect();
  check_freed(batch);
}

enum { RING_ENTRIES = 2048, ENTRY_SIZE = 1000, LAPS = 24 };

/* Each entry lives for 2 MB of allocation, and so through several minor collections. */
static size_t peak_heap_over_laps(void **ring) {
  size_t peak = 0;
  for (size_t i = 0; i < LAPS * RING_ENTRIES; i++) {
    hidden_pointer *old = ring[i % RING_ENTRIES];
    CHECK(old == NULL || *old == hide(old));
    hidden_pointer *entry = GC_malloc(ENTRY_SIZE);
    CHECK(entry != NULL);
    *entry = hide(entry);
    store(ring, i % RING_ENTRIES, entry);
    if (i % 256 == 0 && GC_get_heap_size() > peak)
      peak = GC_get_heap_size();
  }
  return peak;
}

CASE(heap_levels_off_when_objects_die_old) {
  read_setup();
  start_collector();
  void **ring = new_roots(RING_ENTRIES);
  size_t early = peak_heap_over_laps(ring);
  size_t late = peak_heap_over_laps(ring);
  size_t allocated_in_each = (size_t)LAPS * RING_ENTRIES * ENTRY_SIZE;
  CHECK_LE(late, early + allocated_in_each / 4); /* a helper that is slow to run leaves more garbage afloat */
  CHECK_GT(tansu_collections(expected_kind), 0);
}
