/* Live data of 45 MB or more, in a wide array of trees, so that marking goes parallel. */
#include "torture.h"

#include <stdlib.h>

enum { TOTAL_CELLS = 640000 };

static void **trees;
static uint64_t *stamps;
static size_t tree_count;

static void plant_tree(struct random *random, size_t index) {
  stamps[index] = random_bits(random);
  trees[index] = build_tree(stamps[index], TOTAL_CELLS / tree_count);
}

static void check_one_tree(size_t index) {
  check_tree(trees[index], stamps[index], TOTAL_CELLS / tree_count, "the ballast");
}

void build_ballast(void) {
  static const size_t widths[] = {8, 128, 4000, 160000};
  if (!plan.has[BALLAST])
    return;
  struct random random = {mix(plan.seed ^ BALLAST)};
  tree_count = widths[below(&random, COUNT_OF(widths))];
  trees = allocate_cleared(tree_count * sizeof *trees);
  stamps = calloc(tree_count, sizeof *stamps);
  REQUIRE(stamps != NULL);
  /* Verify mode traces the whole heap at each minor collection, and hundreds would come here. */
  if (plan.cycles == MINOR)
    GC_disable();
  for (size_t i = 0; i < tree_count; i++)
    plant_tree(&random, i);
  if (plan.cycles == MINOR)
    GC_enable();
}

/* Only the main thread may call it. */
void renew_some_ballast(struct random *random) {
  for (size_t renewed = 0; renewed * 32 < tree_count; renewed++) {
    size_t index = below(random, tree_count);
    check_one_tree(index);
    plant_tree(random, index);
  }
}

void check_ballast(void) {
  for (size_t i = 0; i < tree_count; i++)
    check_one_tree(i);
}
