/* Free memory goes back to the system, and only when that pays. */
#include "memory.h"

enum { PEAK = 256 * MIB, LITTLE = 24 * MIB };

static size_t mapping_count(void) {
  return count_lines(read_file("/proc/self/maps"));
}

CASE(dropped_heap_goes_back_within_three_collections) {
  build_chains(PEAK);
  drop_chains_from(2);
  collect_thrice();
  CHECK_LT(resident_bytes(), LITTLE);
  CHECK_LT(GC_get_heap_size(), LITTLE);
  CHECK_LE(GC_get_free_bytes(), GC_get_heap_size());
  CHECK_GT(GC_get_unmapped_bytes(), PEAK - LITTLE);
  check_chains(2 * MIB, 1);
}

CASE(busy_program_gives_it_back_unasked) {
  /* Or minor collections would put the major ones off for seconds. */
  setenv("TANSU_CYCLES", "full", 1);
  build_chains(PEAK);
  drop_chains_from(2);
  for (size_t before = major_collections(); major_collections() < before + 3;)
    build_chain(2);
  make_garbage(64 * MIB, 100);
  CHECK_LT(resident_bytes(), 2 * LITTLE);
  check_chains(3 * MIB, 1);
}

CASE(unmapping_collection_releases_at_once) {
  build_chains(PEAK);
  drop_chains_from(2);
  GC_gcollect_and_unmap();
  CHECK_LT(resident_bytes(), LITTLE);
}

CASE(forced_unmapping_applies_to_every_request) {
  GC_set_force_unmap_on_gcollect(1);
  build_chains(PEAK);
  drop_chains_from(2);
  GC_gcollect();
  CHECK_LT(resident_bytes(), LITTLE);
}

CASE(threshold_of_zero_keeps_memory) {
  setenv("GC_UNMAP_THRESHOLD", "0", 1);
  build_chains(PEAK / 2);
  drop_chains_from(2);
  collect_thrice();
  CHECK_EQ(GC_get_unmapped_bytes(), 0);
}

CASE(large_object_goes_back) {
  holders[0] = filled(GC_malloc_atomic(PEAK), 1, PEAK);
  drop_holders();
  collect_thrice();
  CHECK_LT(resident_bytes(), LITTLE);
}

CASE(survivor_keeps_only_its_own_page) {
  enum { STEP = 2000, SURVIVORS = PEAK / LINK_SLOT / STEP };
  build_chains(PEAK);
  size_t mappings = mapping_count();
  thin_chains(STEP);
  collect_thrice();
  /* One page of the heap, and one of its table. */
  CHECK_LT(resident_bytes(), SURVIVORS * 9 * KIB + 12 * MIB);
  CHECK_LE(mapping_count(), mappings + 4);
  check_chains(PEAK, STEP);
}

/* khugepaged would take minutes to show it. */
CASE(released_memory_is_barred_from_huge_pages) {
  if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0)
    skip_for("this kernel has no huge pages");
  build_chains(PEAK / 2);
  thin_chains(2000);
  collect_thrice();
  bool inside = false, barred = false;
  uintptr_t address = (uintptr_t)chains[64], start, end;
  for (char *line = strtok(read_file("/proc/self/smaps"), "\n"); line != NULL; line = strtok(NULL, "\n")) {
    if (sscanf(line, "%lx-%lx ", &start, &end) == 2)
      inside = start <= address && address < end;
    barred = barred || (inside && strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " nh") != NULL);
  }
  CHECK(barred);
}

CASE(released_memory_is_used_again_and_mappings_stay_few) {
  size_t mappings = 0, heap = 0;
  for (int round = 0; round < 4; round++) {
    build_chains(PEAK / 4);
    check_chains(PEAK / 4, 1);
    thin_chains(100 + round * 900);
    GC_gcollect_and_unmap();
    if (round == 0) {
      mappings = mapping_count();
      heap = GC_get_heap_size() + GC_get_unmapped_bytes();
    }
  }
  CHECK_LE(mapping_count(), mappings + 8);
  CHECK_LE(GC_get_heap_size() + GC_get_unmapped_bytes(), heap + heap / 2);
}

CASE(heap_limit_allows_an_object_across_kept_and_released_memory) {
  GC_set_max_heap_size(100 * MIB);
  build_chains(80 * MIB);
  drop_chains_from(40);
  GC_gcollect_and_unmap();
  for (int i = 0; i < 40; i++)
    build_chain(0);
  drop_chains_from(0);
  CHECK(GC_malloc_atomic(70 * MIB) != NULL);
}

/* Counts the times that memory is released while a step runs again and again. */
static int releases_during(int steps, void (*step)(int)) {
  int releases = 0;
  for (int i = 0; i < steps; i++) {
    size_t before = GC_get_unmapped_bytes();
    step(i);
    releases += GC_get_unmapped_bytes() > before;
  }
  return releases;
}

static void replace_a_chain(int step) {
  build_chain(step % 64);
}

static void replace_a_buffer(int step UNUSED) {
  holders[0] = GC_malloc_atomic(100 * MIB);
  KEEP_ALIVE(holders);
}

static void swell_and_drain(int step) {
  enum { PERIOD = 600, SWELL = 100 };
  if (step % PERIOD == SWELL)
    drop_chains_from(1);
  build_chain(step % PERIOD < SWELL ? step % PERIOD : 0);
  if (step % 50 == 0)
    GC_gcollect();
}

CASE(steady_program_releases_nothing) {
  CHECK_EQ(releases_during(1000, replace_a_chain), 0);
}

CASE(steady_large_buffers_release_nothing) {
  CHECK_EQ(releases_during(30, replace_a_buffer), 0);
}

CASE(program_that_swells_again_keeps_its_memory) {
  CHECK_GT(releases_during(600, swell_and_drain), 0);
  CHECK_EQ(releases_during(1200, swell_and_drain), 0);
}

/* The live data rises and falls between 8 and 32 MB, a little at each collection. */
static void ebb_and_flow(int step) {
  enum { LOW = 8, HIGH = 32, STEPS_PER_MIB = 6 };
  int tide = step / STEPS_PER_MIB % (2 * (HIGH - LOW));
  int live = LOW + (tide < HIGH - LOW ? tide : 2 * (HIGH - LOW) - tide);
  build_chain(step % live);
  build_chain(live - 1);
  drop_chains_from(live);
}

CASE(gentle_tide_settles) {
  releases_during(900, ebb_and_flow);
  CHECK_EQ(releases_during(900, ebb_and_flow), 0);
}

CASE(expansion_is_kept) {
  GC_INIT();
  CHECK(GC_expand_hp(128 * MIB));
  make_garbage(1000 * MIB, 1000);
  CHECK_GE(GC_get_heap_size(), 128 * MIB);
  CHECK_LT(major_collections(), 12);
}

CASE(fullest_blocks_are_filled_first) {
  enum { COUNT = 16 * CHAIN_LENGTH };
  hidden_pointer *former = malloc(COUNT * sizeof *former);
  void **kept = GC_malloc(COUNT * sizeof *kept);
  for (size_t i = 0; i < COUNT; i++)
    former[i] = hide(kept[i] = GC_malloc(sizeof(struct link)));
  /* The sparse half has the lower addresses, which would otherwise come first. */
  for (size_t i = 0; i < COUNT; i++)
    if (i < COUNT / 2 ? i % 16 != 0 : i % 4 == 0)
      kept[i] = NULL;
  collect();
  GC_disable();
  size_t among_sparse = 0;
  for (size_t i = 0; i < COUNT / 16; i++) {
    char *object = GC_malloc(sizeof(struct link));
    among_sparse += object >= (char *)reveal(former[CHAIN_LENGTH]) && object < (char *)reveal(former[COUNT / 2 - CHAIN_LENGTH]);
  }
  CHECK_EQ(among_sparse, 0);
  KEEP_ALIVE(kept);
}

CASE(sparse_blocks_drain_as_their_survivors_are_replaced) {
  setenv("TANSU_CYCLES", "full", 1);
  build_chains(PEAK / 2);
  thin_chains(16);
  collect_thrice();
  CHECK_GT(resident_bytes(), PEAK / 2);
  for (size_t i = 0; i < 3 * PEAK / 2 / MIB; i++) {
    size_t chain = i % (PEAK / 2 / MIB);
    struct link *renewed = NULL;
    for (struct link *old = chains[chain]; old != NULL; old = old->next) {
      struct link *link = GC_malloc(sizeof *link);
      link->next = renewed;
      renewed = link;
      for (int garbage = 0; garbage < 15; garbage++)
        KEEP_ALIVE(GC_malloc(sizeof *link));
    }
    chains[chain] = renewed;
  }
  collect_thrice();
  CHECK_LT(resident_bytes(), PEAK / 3);
}

static struct tansu_memory explained_memory(void) {
  struct tansu_memory memory;
  tansu_get_memory(&memory);
  size_t sum = memory.live + memory.pinned + memory.kept + memory.tables, resident = status_field("RssAnon:") * KIB;
  CHECK_LT(sum, resident + resident / 16 + 2 * MIB);
  CHECK_GT(sum + 8 * MIB, resident);
  CHECK_EQ(memory.released, GC_get_unmapped_bytes());
  return memory;
}

CASE(statistics_explain_resident_memory) {
  build_chains(128 * MIB);
  collect();
  struct tansu_memory memory = explained_memory();
  CHECK(memory.live >= 128 * MIB && memory.live < 129 * MIB && memory.pinned < MIB && memory.tables >= 8 * MIB);

  /* Or three collections could come in a row, which releases all. */
  make_garbage(4 * MIB, 1000);
  drop_chains_from(64);
  thin_chains(4);
  collect();
  memory = explained_memory();
  CHECK(memory.live >= 16 * MIB && memory.live < 19 * MIB && memory.pinned > 46 * MIB && memory.kept > 60 * MIB);

  GC_gcollect_and_unmap();
  memory = explained_memory();
  CHECK(memory.kept == 0 && memory.released > 60 * MIB && memory.tables < 7 * MIB);
}

CASE(idle_call_releases_and_is_then_free) {
  build_chains(PEAK);
  drop_chains_from(2);
  tansu_idle();
  CHECK_LT(resident_bytes(), LITTLE);
  GC_word collections = GC_get_gc_no();
  for (int i = 0; i < 1000; i++)
    tansu_idle();
  CHECK_EQ(GC_get_gc_no(), collections);
  check_chains(2 * MIB, 1);
}

static void ignore_death(void *object UNUSED, void *data UNUSED) {}

CASE(tables_of_finalizers_go_back) {
  GC_disable();
  for (size_t i = 0; i < 1000000; i++)
    GC_register_finalizer_no_order(GC_malloc(16), ignore_death, NULL, NULL, NULL);
  GC_enable();
  collect();
  GC_gcollect_and_unmap();
  CHECK_LT(resident_bytes(), LITTLE / 2);
}
