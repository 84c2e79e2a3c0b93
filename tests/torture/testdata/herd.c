/* Movable objects, which only exact pointers reach unless they are tethered. Each worker has a herd of them. */
#include "torture.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tansu.h>

/* Boehm lacks these, and the program must link with it too. */
#pragma weak tansu_define_layout
#pragma weak tansu_alloc_movable_array
#pragma weak tansu_alloc_movable_data
#pragma weak tansu_compact
#pragma weak tansu_pin
#pragma weak tansu_unpin
#pragma weak tansu_identity_hash

enum { HERD_SIZE = 1500, TETHERS = 16, STRAYS = 6 };

/* A beast is an array of these. Only the last one is used. */
struct beast {
  uint64_t stamp;
  char *mate; /* points into a beast, by an offset that follows from the stamp */
  uint64_t mate_stamp;
  uint64_t *data;
  void *tree;
  size_t hash;
  hidden_pointer last_seen;
};

struct herd {
  struct beast **beasts; /* movable itself */
  uint64_t stamps[HERD_SIZE];
  struct beast *tethers[TETHERS];
  void *tethered_starts[TETHERS]; /* interior pointers may be off */
  hidden_pointer pinned;
};

static tansu_layout beast_layout, pointer_layout;
static _Atomic size_t moves;

void prepare_herds(void) {
  if (!plan.has[MOVABLE_OBJECTS])
    return;
  size_t pointers[] = {offsetof(struct beast, mate), offsetof(struct beast, data), offsetof(struct beast, tree)};
  beast_layout = tansu_define_layout(sizeof(struct beast), pointers, COUNT_OF(pointers));
  pointer_layout = tansu_define_layout(sizeof(void *), (size_t[]){0}, 1);
}

static size_t length_of(uint64_t stamp) {
  return stamp % 64 == 0 ? 90 : 1 + stamp % 3;
}

static size_t data_words(uint64_t stamp) {
  return 1 + stamp / 64 % 20;
}

static size_t mate_offset(uint64_t stamp) {
  return stamp / 4096 % (sizeof(struct beast) + 1);
}

static void check_beast(struct beast *beast, uint64_t stamp) {
  if (beast->stamp != stamp)
    fail("the movable object %p has the stamp %#lx for %#lx", (void *)beast, beast->stamp, stamp);
  for (size_t i = 0; i < data_words(stamp); i++)
    REQUIRE(beast->data[i] == stamp + i);
  if (beast->tree != NULL)
    check_tree(beast->tree, stamp, 3, "a movable object");
  REQUIRE(beast->hash == 0 || beast->hash == tansu_identity_hash(beast));
}

static struct beast *visit(struct herd *herd, size_t index) {
  struct beast *beast = herd->beasts[index];
  if (beast == NULL)
    return NULL;
  check_beast(beast, herd->stamps[index]);
  if (beast->mate != NULL)
    check_beast((struct beast *)(beast->mate - mate_offset(beast->stamp)), beast->mate_stamp);
  if (beast->last_seen != hide(beast)) {
    beast->last_seen = hide(beast);
    moves++;
  }
  return beast;
}

static void check_last_element(void *object, void *length) {
  struct beast *beast = (struct beast *)object + (size_t)length - 1;
  check_beast(beast, beast->stamp);
  REQUIRE(length_of(beast->stamp) == (size_t)length);
}

static struct beast *new_beast(struct random *random, uint64_t stamp) {
  struct beast *first = tansu_alloc_movable_array(beast_layout, length_of(stamp));
  require_cleared(first, length_of(stamp) * sizeof *first);
  struct beast *beast = first + length_of(stamp) - 1;
  *beast = (struct beast){.stamp = stamp, .last_seen = hide(beast)};
  beast->data = tansu_alloc_movable_data(data_words(stamp) * sizeof(uint64_t));
  for (size_t i = 0; i < data_words(stamp); i++)
    beast->data[i] = stamp + i;
  if (one_in(random, 8))
    beast->tree = build_tree(stamp, 3);
  if (one_in(random, 4))
    beast->hash = tansu_identity_hash(first);
  if (plan.has[FINALIZERS] && one_in(random, 16))
    GC_register_finalizer_no_order(first, check_last_element, (void *)length_of(stamp), NULL, NULL);
  return beast;
}

static void replace(struct herd *herd, struct random *random, size_t index) {
  /* The strays die at once, which keeps the blocks sparse. */
  for (size_t i = below(random, STRAYS); i > 0; i--)
    new_beast(random, random_bits(random));
  if (herd->beasts[index] != NULL)
    herd->beasts[index]->mate = NULL;
  uint64_t stamp = random_bits(random);
  herd->beasts[index] = new_beast(random, stamp);
  herd->stamps[index] = stamp;
}

static void check_unmoved(struct beast *beast) {
  if (beast != NULL && (beast->last_seen != hide(beast) || beast->data[0] != beast->stamp))
    fail("the movable object %p has moved, though it was tethered or pinned", (void *)beast);
}

static void pin_instead(struct herd *herd, struct beast *beast) {
  check_unmoved(reveal(herd->pinned));
  tansu_unpin(reveal(herd->pinned));
  REQUIRE(tansu_pin(beast));
  herd->pinned = hide(beast);
}

NOINLINE void tend_herd(struct worker *worker) {
  struct random *random = &worker->random;
  if (worker->herd == NULL) {
    worker->herd = allocate_cleared(sizeof *worker->herd);
    worker->herd->pinned = hide(NULL);
    worker->herd->beasts = tansu_alloc_movable_array(pointer_layout, HERD_SIZE);
  }
  struct herd *herd = worker->herd;
  size_t index = below(random, HERD_SIZE), choice = below(random, 32);
  struct beast *beast = visit(herd, index), *other = visit(herd, below(random, HERD_SIZE));
  if (beast == NULL || other == NULL || choice < 8) {
    replace(herd, random, index);
  } else if (choice == 8) {
    check_unmoved(herd->tethers[index % TETHERS]);
    herd->tethers[index % TETHERS] = beast;
    herd->tethered_starts[index % TETHERS] = GC_base(beast);
  } else if (choice == 9) {
    pin_instead(herd, beast);
  } else {
    beast->mate = (char *)other + mate_offset(beast->stamp);
    beast->mate_stamp = other->stamp;
  }
}

static void check_herd(struct herd *herd) {
  for (size_t i = 0; i < TETHERS; i++)
    check_unmoved(herd->tethers[i]);
  for (size_t i = 0; i < HERD_SIZE; i++)
    visit(herd, i);
}

void compact_herd(struct worker *worker) {
  tend_herd(worker);
  wipe_dead_stack();
  tansu_compact();
  check_herd(worker->herd);
}

void end_herd(struct worker *worker) {
  if (worker->herd != NULL) {
    check_herd(worker->herd);
    pin_instead(worker->herd, NULL);
  }
}

void report_moves(void) {
  if (plan.has[MOVABLE_OBJECTS])
    printf("%zu moves seen\n", moves);
}
