/* The kind of collection that a round forces, and how its threads bring one about. */
#include "torture.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tansu.h>

#include "tracking.h"

/* Boehm lacks these, and the program must link with it too. */
#pragma weak tansu_step
#pragma weak tansu_collections

enum { EXPLICIT_ODDS = 8, GARBAGE_SIZE = 4096 };

static bool tracked;

void prepare_cycles(void) {
  if (tansu_collections == NULL && (plan.cycles != UNFORCED || plan.has[STEPS]))
    fail("this collector has one kind of collection: pass cycles=none -steps");
  if (plan.cycles != UNFORCED)
    REQUIRE(setenv("TANSU_CYCLES", cycles_names[plan.cycles], 1) == 0);
  if (plan.has[ONE_MARKER])
    REQUIRE(setenv("GC_MARKERS", "1", 1) == 0);
  if (plan.has[NO_TRACKING])
    REQUIRE(setenv("TANSU_TRACKING", "off", 1) == 0);
  tracked = !plan.has[NO_TRACKING] && kernel_tracks_writes();
}

/* Callers in assembly have no stream of their own. */
static struct random new_stream(void) {
  static _Atomic uint64_t streams;
  return (struct random){mix(plan.seed + streams++)};
}

/* The worker, which may be NULL, keeps moving pointers while marking goes on. */
NOINLINE void provoke_collection(struct worker *worker) {
  struct random random = new_stream();
  bool stepping = plan.has[STEPS] && one_in(&random, 2);
  for (GC_word before = GC_get_gc_no(); GC_get_gc_no() == before;) {
    if (worker != NULL && one_in(&random, 8))
      move_shelved_parcel(worker);
    if (stepping && tansu_step(1 + below(&random, 200)))
      continue;
    size_t size = 1 + below(&random, GARBAGE_SIZE);
    REQUIRE((one_in(&random, 2) ? GC_malloc(size) : GC_malloc_atomic(size)) != NULL);
  }
}

static NOINLINE bool next_is_explicit(void) {
  struct random random = new_stream();
  return plan.cycles == UNFORCED || one_in(&random, EXPLICIT_ODDS);
}

/* Both are tail calls, so the caller's saved registers reach the collector unspilled. */
void collect(struct worker *worker) {
  if (next_is_explicit())
    GC_gcollect();
  else
    provoke_collection(worker);
}

void check_kinds_of_cycles(void) {
  if (tansu_collections == NULL)
    return;
  size_t full = tansu_collections(TANSU_FULL);
  size_t minor = tansu_collections(TANSU_MINOR);
  size_t concurrent = tansu_collections(TANSU_CONCURRENT);
  printf("%zu full, %zu minor, %zu concurrent\n", full, minor, concurrent);
  fflush(stdout);
  if (!tracked || plan.cycles == FULL) {
    if (minor + concurrent > 0)
      fail("only full collections should have run");
  } else if ((plan.cycles == MINOR && minor == 0) || (plan.cycles == CONCURRENT && concurrent == 0)) {
    fail("no %s collection ran", cycles_names[plan.cycles]);
  }
}
