/* Immutable trees. A stamp and a count of cells say all there is to know about one. */
#include "torture.h"

#include <string.h>

struct cell {
  struct cell *left, *right;
  uint64_t words[];
};

enum shape { LIST, COMB, BALANCED, SHAPE_COUNT };

void require_cleared(const void *object, size_t size) {
  const char *bytes = object;
  if (size > 0 && (bytes[0] != 0 || memcmp(bytes, bytes + 1, size - 1) != 0))
    fail("%zu new bytes at %p are not cleared", size, object);
}

void *allocate_cleared(size_t size) {
  void *object = GC_malloc(size);
  REQUIRE(object != NULL);
  require_cleared(object, size);
  return object;
}

static size_t word_count(uint64_t stamp) {
  return 1 + stamp % 12;
}

/* At most half, so that recursion to the left stays shallow. */
static size_t cells_to_the_left(enum shape shape, size_t cells) {
  if (shape == BALANCED)
    return cells / 2;
  return shape == COMB && cells > 0;
}

static struct cell *build(enum shape shape, uint64_t stamp, size_t cells) {
  struct cell *volatile top = NULL;
  struct cell *volatile *end = &top;
  for (; cells > 0; stamp = mix(stamp)) {
    struct cell *cell = allocate_cleared(sizeof *cell + word_count(stamp) * sizeof(uint64_t));
    *end = cell;
    for (size_t i = 0; i < word_count(stamp); i++)
      cell->words[i] = stamp + i;
    size_t left = cells_to_the_left(shape, --cells);
    cell->left = build(shape, ~stamp, left);
    cells -= left;
    end = &cell->right;
  }
  return top;
}

static void check(const struct cell *cell, enum shape shape, uint64_t stamp, size_t cells, const char *holder) {
  for (; cells > 0; stamp = mix(stamp)) {
    if (cell == NULL)
      fail("a tree held by %s lacks %zu cells", holder, cells);
    for (size_t i = 0; i < word_count(stamp); i++) {
      if (cell->words[i] != stamp + i)
        fail("cell %p of a tree held by %s has %#lx for %#lx", (void *)cell, holder, cell->words[i], stamp + i);
    }
    size_t left = cells_to_the_left(shape, --cells);
    check(cell->left, shape, ~stamp, left, holder);
    cells -= left;
    cell = cell->right;
  }
  if (cell != NULL)
    fail("a tree held by %s has %p where it should end", holder, (void *)cell);
}

void *build_tree(uint64_t stamp, size_t cells) {
  return build(mix(stamp) % SHAPE_COUNT, stamp, cells);
}

void check_tree(const void *tree, uint64_t stamp, size_t cells, const char *holder) {
  check(tree, mix(stamp) % SHAPE_COUNT, stamp, cells, holder);
}

NOINLINE void wipe_dead_stack(void) {
  char dead[24 << 10];
  memset(dead, 0, sizeof dead);
  KEEP_ALIVE(dead);
}

static NOINLINE void build_parcel(struct parcel *parcel, void *volatile *place) {
  void *tree = build_tree(parcel->stamp, parcel->cells);
  parcel->link = parcel;
  if (plan.has[LINKS])
    REQUIRE(GC_general_register_disappearing_link(&parcel->link, tree) == GC_SUCCESS);
  *place = tree;
}

void wipe_scratch_registers(void); /* holders_amd64.S */

/* Leaves no other copy of the pointer: one would hide a place that the collector skips. */
void pack(struct random *random, struct parcel *parcel, void *volatile *place) {
  parcel->stamp = random_bits(random);
  parcel->cells = 1 + below(random, 40);
  build_parcel(parcel, place);
  wipe_dead_stack();
  wipe_scratch_registers();
}

void unpack(struct parcel *parcel, const void *tree, const char *holder) {
  if (parcel->link == NULL)
    fail("the tree %p, held by %s, was taken for dead", tree, holder);
  check_tree(tree, parcel->stamp, parcel->cells, holder);
  if (plan.has[LINKS])
    REQUIRE(GC_unregister_disappearing_link(&parcel->link) == 1);
  KEEP_ALIVE(tree);
}
