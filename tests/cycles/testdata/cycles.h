/* What the programs share: the setup that the driver chose, and ways to bring automatic
 * collections about. GC_gcollect would not do, since it is always full. */
#ifndef CYCLES_H
#define CYCLES_H

#include "safety.h"

#include <gc_mark.h>
#include <tansu.h>

#include "tracking.h"

enum tracking { UNTRACKED, KERNEL, MANUAL };

static enum tracking tracking;
static tansu_collection_kind expected_kind; /* of automatic collections, while tracking works */
static _Atomic size_t stops;

static inline bool variable_is(const char *name, const char *value) {
  return getenv(name) != NULL && strcmp(getenv(name), value) == 0;
}

static inline void count_stop(void) {
  stops++;
}

/* Call this before anything that would change the kernel's answer. It leaves the collector untouched. */
static inline void read_setup(void) {
  if (variable_is("USE_MANUAL_BARRIER", "1"))
    tracking = MANUAL;
  else if (!variable_is("TANSU_TRACKING", "off"))
    tracking = KERNEL;
  if (tracking == KERNEL && !kernel_tracks_writes())
    skip_for("the kernel does not report written pages here");

  if (tracking != UNTRACKED && variable_is("TANSU_CYCLES", "minor"))
    expected_kind = TANSU_MINOR;
  if (tracking != UNTRACKED && variable_is("TANSU_CYCLES", "concurrent"))
    expected_kind = TANSU_CONCURRENT;
}

static inline void start_collector(void) {
  if (tracking == MANUAL) {
    GC_set_manual_vdb_allowed(1);
    GC_enable_incremental();
  }
  GC_INIT();
  GC_set_start_callback(count_stop);
}

/* Follows each change to the pointers in an object. */
static inline void barrier(void *object) {
  if (tracking == MANUAL)
    GC_end_stubborn_change(object);
}

static inline void store(void **object, size_t word, void *pointer) {
  object[word] = pointer;
  barrier(object);
  GC_reachable_here(pointer);
}

/* A list long enough that marking it takes many slices, and reaches its links in a known order. */

enum { CHAIN_LINKS = 16384, LINK_SIZE = 120 };
enum { NEXT, LOAD }; /* a link's words */

static void **volatile chain;

static NOINLINE UNUSED void build_chain(void) {
  for (size_t i = 0; i < CHAIN_LINKS; i++) {
    void **link = GC_malloc(LINK_SIZE);
    CHECK(link != NULL);
    store(link, NEXT, chain);
    chain = link;
  }
}

/* The object hangs from the first link without a load, from that position on. */
static NOINLINE UNUSED void hang_on_chain(size_t position, void *object) {
  void **link = chain;
  for (size_t i = 0; i < position || link[LOAD] != NULL; i++)
    link = link[NEXT];
  store(link, LOAD, object);
}

/* 48 MB, in many lists so that markers can share them. */
static NOINLINE UNUSED void add_live_data(void) {
  GC_disable();
  void **lists = GC_malloc(LARGE_HEAP_LISTS * sizeof *lists);
  CHECK(lists != NULL);
  for (size_t i = 0; i < LARGE_HEAP_LISTS * LARGE_HEAP_LIST_LENGTH; i++) {
    void **link = GC_malloc(LINK_SIZE);
    CHECK(link != NULL);
    store(link, NEXT, lists[i % LARGE_HEAP_LISTS]);
    store(lists, i % LARGE_HEAP_LISTS, link);
  }
  hang_on_chain(CHAIN_LINKS / 2, lists);
  GC_enable();
}

static inline void make_everything_old(void) {
  clear_stack();
  GC_gcollect();
}

static inline void start_with_chain(void) {
  start_collector();
  build_chain();
  make_everything_old();
}

/* How most cases begin. */
static inline void start(void) {
  read_setup();
  start_with_chain();
}

/* Collections. The limits only turn a hang into a failure. */

enum { MOST_ALLOCATIONS = 1 << 20, MOST_COLLECTIONS = 200, MOST_STEPS = 10000000 };

static NOINLINE UNUSED void allocate_a_little(void) {
  CHECK(GC_malloc(1000) != NULL);
}

static NOINLINE UNUSED void await_collection(void) {
  clear_stack();
  GC_word before = GC_get_gc_no();
  for (size_t i = 0; GC_get_gc_no() == before; i++) {
    CHECK_LT(i, MOST_ALLOCATIONS);
    allocate_a_little();
  }
}

static inline void await_kind(tansu_collection_kind kind) {
  size_t before = tansu_collections(kind);
  for (size_t i = 0; tansu_collections(kind) == before; i++) {
    if (i == MOST_COLLECTIONS)
      FAIL("none of %zu collections was of kind %d", i, kind);
    await_collection();
  }
}

static inline size_t count_partial_collections(void) {
  return tansu_collections(TANSU_MINOR) + tansu_collections(TANSU_CONCURRENT);
}

/* Where cycles are concurrent, returns in the middle of one: after a stop that ended none. */
static NOINLINE UNUSED void enter_cycle(void) {
  clear_stack();
  for (size_t i = 0; expected_kind == TANSU_CONCURRENT; i++) {
    if (i == MOST_ALLOCATIONS)
      FAIL("no concurrent cycle outlasted an allocation");
    size_t stops_before = stops;
    GC_word collections_before = GC_get_gc_no();
    allocate_a_little();
    if (stops != stops_before && GC_get_gc_no() == collections_before)
      return;
  }
}

/* Slots that a thread had reserved when a collection ran may count as old. */
static inline void use_up_reserved_slots(void) {
  make_garbage(32 * KIB);
}

/* What dies during a concurrent cycle may outlast it. */
static inline void await_death_of_young_garbage(void) {
  await_collection();
  await_collection();
}

/* Giving up is no way to pass. */
static NOINLINE UNUSED void check_garbage_is_freed(void) {
  await_collection();
  use_up_reserved_slots();
  struct batch *garbage = place_objects(NULL);
  await_death_of_young_garbage();
  check_freed(garbage);
}

#endif
