/* When compaction runs, and what it gives back. */
#include "items.h"

enum { COUNT = 250000, LIVE = COUNT * (ITEM_SLOT + sizeof(void *)), FRAGMENTED = COUNT * STEP * ITEM_SLOT };

static void check_compacted(size_t most_resident) {
  CHECK_GT(count_moved(), COUNT / 2);
  /* Verify mode has tables of its own. */
  if (getenv("TANSU_VERIFY") == NULL)
    CHECK_LT(resident_bytes(), most_resident);
}

CASE(on_request) {
  make_sparse_items(COUNT);
  compact();
  check_compacted(LIVE / 10 * 13 + 8 * MIB);
}

CASE(in_rounds_when_the_heap_cannot_grow) {
  GC_set_max_heap_size(FRAGMENTED + 5 * MIB);
  make_sparse_items(COUNT);
  compact();
  check_compacted(LIVE / 10 * 13 + 8 * MIB);
}

CASE(within_three_collections) {
  make_sparse_items(COUNT);
  collect_thrice();
  check_compacted(LIVE / 10 * 13 + 24 * MIB); /* some is kept for reuse */
}

CASE(when_idle) {
  make_sparse_items(COUNT);
  tansu_idle();
  check_compacted(LIVE / 10 * 13 + 8 * MIB);
}

/* Reads and rewrites some exact pointers, and makes new objects that point to old ones. */
static NOINLINE void stir(void) {
  static size_t turn;
  for (int i = 0; i < 20; i++) {
    size_t from = turn++ * 7919 % COUNT, to = turn * 104729 % COUNT;
    struct item *note = (struct item *)items[from]->other;
    CHECK(note == NULL || note->next == items[note->number]);
    note = tansu_alloc_movable(item_layout);
    *note = (struct item){.next = items[to], .number = to};
    items[from]->other = (char *)note;
  }
}

static void check_notes(void) {
  for (size_t i = 0; i < COUNT; i++) {
    struct item *note = (struct item *)items[i]->other;
    CHECK(note == NULL || note->next == items[note->number]);
  }
}

/* Short stops may leave as much as is not worth another round, which here is about half. */
CASE(unasked_while_the_program_runs) {
  make_sparse_items(COUNT);
  for (size_t i = 0; i % 256 != 0 || count_moved() < COUNT / 3; i++) {
    CHECK_LT(GC_get_total_bytes(), 32 * GIB);
    stir();
    make_garbage(128 * KIB, 1000);
  }
  check_notes();
}

CASE(in_steps) {
  GC_enable_incremental();
  if (!GC_is_incremental_mode())
    skip_for("steps need write tracking");
  make_sparse_items(COUNT);
  GC_gcollect();
  /* In verify mode each stop traces the whole heap, so there must be fewer. */
  while (tansu_step(getenv("TANSU_VERIFY") == NULL ? 500 : 8000))
    stir();
  CHECK_GT(tansu_collections(TANSU_MINOR), 10);
  check_notes();
  check_compacted(FRAGMENTED / 4 * 3);
}

CASE(not_again_and_again_when_all_is_pinned) {
  make_sparse_items(COUNT);
  holders[0] = memcpy(GC_malloc(COUNT * sizeof *items), items, COUNT * sizeof *items);
  KEEP_ALIVE(holders);
  collect_thrice();
  size_t before = GC_get_gc_no();
  for (int i = 0; i < 100; i++)
    tansu_step(1000);
  CHECK(!tansu_step(1000));
  CHECK_EQ(GC_get_gc_no(), before);
  CHECK_EQ(count_moved(), 0);
}
