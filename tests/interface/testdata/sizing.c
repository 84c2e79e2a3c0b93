/* How large the heap grows, and the figures by which clients pace themselves. */
#include "support/support.h"

static size_t whole_heap(void) {
  return GC_get_heap_size() + GC_get_unmapped_bytes();
}

static size_t bytes_in_use(void) {
  return GC_get_heap_size() - GC_get_free_bytes();
}

CASE(small_program_has_a_small_heap) {
  GC_INIT();
  CHECK(GC_malloc(16) != NULL);
  CHECK_GT(GC_get_heap_size(), 0);
  CHECK_LE(GC_get_heap_size(), 16 * MIB);
  CHECK_LE(resident_bytes(), 8 * MIB);
}

CASE(garbage_of_any_size_is_collected_unasked, .not_under_stress = TOO_BIG) {
  GC_INIT();
  for (size_t size = 64; size <= 4 * MIB; size *= 16)
    make_garbage(128 * MIB, size);
  CHECK_LT(whole_heap(), 100 * MIB);
}

CASE(tiny_heap_is_not_collected_thousands_of_times, .tansu_only = "Boehm does just that",
     .not_under_stress = COUNTS_COLLECTIONS) {
  GC_INIT();
  CHECK_LT(collections_during(256 * MIB), 500);
}

CASE(growing_heap_is_collected_rarely, .not_under_stress = COUNTS_COLLECTIONS) {
  GC_INIT();
  struct node *list = new_list(3000000);
  CHECK_LT(GC_get_gc_no(), 40);
  CHECK_LT(GC_get_heap_size(), 4 * 3000000 * GC_size(list));
}

CASE(free_bytes_count_dead_blocks_as_soon_as_gcollect_returns, .not_under_stress = TOO_BIG) {
  GC_INIT();
  for (size_t size = 24; size < MIB; size *= 100) {
    size_t count = 256 * KIB / size;
    for (size_t i = 0; i < GROUP_SIZE; i++) {
      void **objects = holders[i] = GC_malloc(count * sizeof *objects);
      for (size_t j = 0; j < count; j++)
        objects[j] = GC_malloc_atomic(size);
    }
    collect();
    CHECK_GE(bytes_in_use(), GROUP_SIZE * count * size);
    CHECK_GE(GC_get_memory_use(), GROUP_SIZE * count * size);
    CHECK_LE(GC_get_memory_use(), GC_get_heap_size());
    drop_holders();
    collect();
    CHECK_LT(bytes_in_use(), 4 * MIB);
    CHECK_LT(GC_get_memory_use(), 4 * MIB);
  }
}

/* As Nix does at start-up. */
CASE(expansion_puts_off_collection_and_costs_no_memory, .not_under_stress = COUNTS_COLLECTIONS) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  CHECK(GC_expand_hp(0));
  size_t resident = resident_bytes();
  CHECK(GC_expand_hp(384 * MIB));
  CHECK_GE(GC_get_heap_size(), 384 * MIB);
  CHECK_GE(GC_get_free_bytes(), 380 * MIB);
  CHECK_LT(resident_bytes(), resident + 16 * MIB);
  CHECK_EQ(collections_during(128 * MIB), 0);
}

CASE(dont_expand_grows_only_when_forced, .not_under_stress = TOO_BIG) {
  GC_INIT();
  CHECK(GC_expand_hp(32 * MIB));
  GC_set_dont_expand(1);
  CHECK_EQ(GC_get_dont_expand(), 1);
  size_t heap = whole_heap();
  FILL_HOLDERS(new_list(7000));
  make_garbage(100 * MIB, 200);
  CHECK_LE(whole_heap(), heap + 4 * MIB);
  CHECK(GC_malloc_atomic(64 * MIB) != NULL);
}

static GC_word divisor;

static void print_collections_with_divisor(void) {
  /* The divisor paces major collections, and the count would include minor ones. */
  setenv("TANSU_CYCLES", "full", 1);
  GC_set_free_space_divisor(divisor);
  GC_INIT();
  FILL_HOLDERS(filled(GC_malloc(300 * KIB), 1, 300 * KIB));
  printf("%lu", collections_during(128 * MIB));
}

static long collections_with_divisor(GC_word value) {
  divisor = value;
  return atol(CHECK_SUCCEEDS(run_in_child(print_collections_with_divisor)).out);
}

CASE(greater_divisor_collects_more_often, .not_under_stress = COUNTS_COLLECTIONS) {
  CHECK_GT(collections_with_divisor(20), collections_with_divisor(1));
}

CASE(minimum_allocation_spaces_collections_out, .not_under_stress = COUNTS_COLLECTIONS) {
  GC_set_min_bytes_allocd(64 * MIB);
  GC_INIT();
  CHECK_EQ(GC_get_min_bytes_allocd(), 64 * MIB);
  CHECK_LE(collections_during(160 * MIB), 3);
}

static GC_word reported_size;

static void note_resize(GC_word size) {
  reported_size = size;
}

CASE(resize_event_reports_the_new_size) {
  GC_INIT();
  CHECK(GC_get_on_heap_resize() == NULL);
  GC_set_on_heap_resize(note_resize);
  CHECK(GC_get_on_heap_resize() == note_resize);
  holders[0] = GC_malloc_atomic(40 * MIB);
  CHECK_GE(reported_size, 40 * MIB);
  CHECK_LE(reported_size, whole_heap());
  CHECK(GC_expand_hp(40 * MIB));
  CHECK_GE(reported_size, 80 * MIB);
  GC_set_on_heap_resize(NULL);
  reported_size = 0;
  CHECK(GC_expand_hp(40 * MIB));
  CHECK_EQ(reported_size, 0);
}

/* Threads count their bytes by the buffer, so small totals are only rough. */
#define CHECK_ROUGHLY(value, expected) \
  do {                                 \
    CHECK_GE(value, (expected)*0.9);   \
    CHECK_LE(value, (expected)*1.5);   \
  } while (0)

CASE(allocated_bytes_are_counted) {
  GC_INIT();
  collect();
  size_t before = GC_get_total_bytes();
  GC_disable();
  make_garbage(4 * MIB, 120);
  make_garbage(4 * MIB, 500000);
  CHECK_ROUGHLY(GC_get_bytes_since_gc(), 8 * MIB);
  size_t total = GC_get_total_bytes();
  CHECK_ROUGHLY(total - before, 8 * MIB);
  GC_enable();
  collect();
  CHECK_LT(GC_get_bytes_since_gc(), 64 * KIB);
  CHECK_GE(GC_get_total_bytes(), total);
}

CASE(total_bytes_never_decrease) {
  GC_INIT();
  size_t total = 0;
  for (size_t i = 0; i < 400; i++) {
    void *object = GC_malloc(1 + i * 37 % 5000);
    if (i % 3 == 0)
      GC_free(object);
    if (i % 50 == 0)
      collect();
    CHECK_GE(GC_get_total_bytes(), total);
    total = GC_get_total_bytes();
  }
}

static void *allocate_4_mib(void *unused UNUSED) {
  make_garbage(4 * MIB, 120);
  return NULL;
}

CASE(bytes_of_finished_threads_are_counted) {
  GC_INIT();
  GC_disable();
  size_t before = GC_get_total_bytes();
  join_thread(start_thread(allocate_4_mib, NULL));
  CHECK_ROUGHLY(GC_get_total_bytes() - before, 4 * MIB);
}

CASE(freed_bytes_are_counted) {
  GC_INIT();
  for (size_t size = 120; size < MIB; size *= 1000) {
    FILL_HOLDERS(GC_malloc(size));
    collect();
    CHECK_EQ(GC_get_expl_freed_bytes_since_gc(), 0);
    for (size_t i = 0; i < GROUP_SIZE; i++)
      GC_free(holders[i]);
    drop_holders();
    CHECK_ROUGHLY(GC_get_expl_freed_bytes_since_gc(), GROUP_SIZE * size);
  }
}

CASE(client_can_add_to_the_counts) {
  GC_INIT();
  size_t allocated = GC_get_bytes_since_gc();
  size_t total = GC_get_total_bytes();
  GC_incr_bytes_allocd(12000);
  CHECK_EQ(GC_get_bytes_since_gc(), allocated + 12000);
  CHECK_EQ(GC_get_total_bytes(), total + 12000);
  size_t freed = GC_get_expl_freed_bytes_since_gc();
  GC_incr_bytes_freed(3400);
  CHECK_EQ(GC_get_expl_freed_bytes_since_gc(), freed + 3400);
}

CASE(uncollectable_bytes_are_counted) {
  GC_INIT();
  GC_set_non_gc_bytes(MIB);
  CHECK_EQ(GC_get_non_gc_bytes(), MIB);
  FILL_HOLDERS(GC_malloc_uncollectable(64));
  GC_word with_objects = GC_get_non_gc_bytes();
  CHECK_ROUGHLY(with_objects - MIB, GROUP_SIZE * 64);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_free(holders[i]);
  CHECK_ROUGHLY(with_objects - GC_get_non_gc_bytes(), GROUP_SIZE * 64);
}

static void make_history(void) {
  GC_INIT();
  GC_disable();
  make_garbage(4 * MIB, 40000);
  GC_enable();
  GC_gcollect_and_unmap();
  GC_disable();
  FILL_HOLDERS(GC_malloc_uncollectable(64));
  GC_free(GC_malloc(100000));
}

CASE(heap_usage_agrees_with_the_getters) {
  make_history();
  GC_word heap, free_bytes, unmapped, since_collection, total;
  GC_get_heap_usage_safe(NULL, NULL, NULL, NULL, NULL);
  GC_get_heap_usage_safe(&heap, &free_bytes, &unmapped, &since_collection, &total);
  CHECK_EQ(heap, GC_get_heap_size());
  CHECK_EQ(free_bytes, GC_get_free_bytes());
  CHECK_EQ(unmapped, GC_get_unmapped_bytes());
  CHECK_EQ(since_collection, GC_get_bytes_since_gc());
  CHECK_EQ(total, GC_get_total_bytes());
  CHECK_GE(GC_get_obtained_from_os_bytes(), heap + unmapped);
  CHECK_LT(GC_get_obtained_from_os_bytes(), heap + unmapped + 64 * MIB);
}

static void check_profile(const struct GC_prof_stats_s *stats) {
  CHECK_EQ(stats->heapsize_full, whole_heap());
  CHECK_EQ(stats->free_bytes_full, GC_get_free_bytes() + GC_get_unmapped_bytes());
  CHECK_EQ(stats->unmapped_bytes, GC_get_unmapped_bytes());
  CHECK_EQ(stats->bytes_allocd_since_gc, GC_get_bytes_since_gc());
  CHECK_EQ(stats->allocd_bytes_before_gc, GC_get_total_bytes() - GC_get_bytes_since_gc());
  CHECK_EQ(stats->non_gc_bytes, GC_get_non_gc_bytes());
  CHECK_EQ(stats->gc_no, GC_get_gc_no());
  CHECK_EQ(stats->markers_m1, GC_get_parallel());
  CHECK_ROUGHLY(stats->bytes_reclaimed_since_gc + stats->reclaimed_bytes_before_gc, 4 * MIB);
  CHECK_EQ(stats->expl_freed_bytes_since_gc, GC_get_expl_freed_bytes_since_gc());
  CHECK_EQ(stats->obtained_from_os_bytes, GC_get_obtained_from_os_bytes());
}

CASE(profile_agrees_with_the_getters) {
  make_history();
  struct GC_prof_stats_s locked, unlocked;
  CHECK_EQ(GC_get_prof_stats(&locked, sizeof locked), sizeof locked);
  check_profile(&locked);
  GC_alloc_lock();
  CHECK_EQ(GC_get_prof_stats_unsafe(&unlocked, sizeof unlocked), sizeof unlocked);
  GC_alloc_unlock();
  check_profile(&unlocked);
}

CASE(profile_fits_older_and_newer_structures) {
  GC_INIT();
  struct GC_prof_stats_s stats[2];
  filled(stats, 0x11, sizeof stats);
  CHECK_EQ(GC_get_prof_stats(stats, 0), 0);
  CHECK_EQ(GC_get_prof_stats(stats, 2 * sizeof(GC_word)), 2 * sizeof(GC_word));
  CHECK_EQ(stats->heapsize_full, whole_heap());
  CHECK(is_filled(&stats->unmapped_bytes, 0x11, sizeof stats - 2 * sizeof(GC_word)));
  CHECK_EQ(GC_get_prof_stats(stats, sizeof stats), sizeof *stats);
  CHECK(is_filled(&stats[1], 0xff, sizeof *stats));
}
