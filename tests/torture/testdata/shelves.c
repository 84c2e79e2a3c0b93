/* Shelves: objects that last the whole round, and so are old, with the only pointers to young
 * parcels. They are written sparsely, or a second write to a page would hide a missed one. */
#include "torture.h"

#include <gc_typed.h>
#include <string.h>
#include <unistd.h>

enum { SHELVES = 16, PARCELS = 48, TYPED_WORDS = 24 };

struct shelf {
  void **places;
  size_t count;
};

/* A lane's workers run one after another, so its store needs no lock. */
static struct store {
  struct shelf *shelves;
  struct shelved {
    struct parcel parcel;
    void *volatile *place; /* NULL until the first parcel comes */
  } shelved[PARCELS];
} stores[MAX_LANES];

static struct shelf new_shelf(struct random *random, size_t index) {
  size_t count = (size_t)8 << below(random, 8);
  switch (index % 8) {
  case 0:
    count = 4096 + below(random, plan.has[LARGE_OBJECTS] ? 300000 : 8192);
    return (struct shelf){GC_malloc(count * sizeof(void *)), count};
  case 1:
    return (struct shelf){GC_malloc_uncollectable(count * sizeof(void *)), count};
  case 2: {
    GC_descr all_pointers = GC_make_descriptor(&(GC_word){((GC_word)1 << TYPED_WORDS) - 1}, TYPED_WORDS);
    return (struct shelf){GC_malloc_explicitly_typed(TYPED_WORDS * sizeof(void *), all_pointers), TYPED_WORDS};
  }
  default:
    return (struct shelf){GC_malloc(count * sizeof(void *)), count};
  }
}

void build_shelves(void) {
  struct random random = {mix(~plan.seed)};
  for (struct store *store = stores; store < stores + plan.lanes; store++) {
    store->shelves = allocate_cleared(SHELVES * sizeof *store->shelves);
    for (size_t i = 0; i < SHELVES; i++) {
      store->shelves[i] = new_shelf(&random, i);
      REQUIRE(store->shelves[i].places != NULL);
    }
  }
}

static void *volatile *empty_place(struct worker *worker) {
  for (;;) {
    struct shelf *shelf = &stores[worker->lane].shelves[below(&worker->random, SHELVES)];
    void **place = &shelf->places[below(&worker->random, shelf->count)];
    if (*place == NULL)
      return place;
  }
}

/* A pipe for each copy, because a forked child would share a lasting one. */
static void copy_through_pipe(void *to, const void *from, size_t size) {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  REQUIRE(write(ends[1], from, size) == (ssize_t)size);
  REQUIRE(read(ends[0], to, size) == (ssize_t)size);
  REQUIRE(close(ends[0]) == 0 && close(ends[1]) == 0);
}

/* The source holds the pointer until the copy is whole. */
static NOINLINE void move_pointer(struct random *random, void *volatile *to, void *volatile *from) {
  static void *(*volatile const real_memcpy)(void *, const void *, size_t) = memcpy;
  void *pointer = *from;
  size_t way = below(random, 4);
  if (way == 0)
    copy_through_pipe((void *)to, (void *)from, sizeof *to);
  else if (way == 1)
    real_memcpy((void *)to, (void *)from, sizeof *to);
  else
    *to = pointer;
  *from = NULL;
}

static struct shelved *choose_shelved(struct worker *worker) {
  return &stores[worker->lane].shelved[below(&worker->random, PARCELS)];
}

static NOINLINE void unshelve(struct shelved *shelved) {
  if (shelved->place == NULL)
    return;
  unpack(&shelved->parcel, *shelved->place, "an old object");
  *shelved->place = NULL;
  shelved->place = NULL;
}

void shelve_new_parcel(struct worker *worker) {
  struct shelved *shelved = choose_shelved(worker);
  void *volatile tree;
  unshelve(shelved);
  pack(&worker->random, &shelved->parcel, &tree);
  shelved->place = empty_place(worker);
  move_pointer(&worker->random, shelved->place, &tree);
  wipe_dead_stack();
}

/* During concurrent marking, this may go from a shelf not yet scanned to one that has been. */
void move_shelved_parcel(struct worker *worker) {
  struct shelved *shelved = choose_shelved(worker);
  if (shelved->place == NULL)
    return;
  void *volatile *from = shelved->place;
  shelved->place = empty_place(worker);
  move_pointer(&worker->random, shelved->place, from);
}

void hold_on_shelves(struct worker *worker) {
  for (size_t left = 1 + below(&worker->random, 8); left > 0; left--)
    shelve_new_parcel(worker);
  await_collection(worker);
}

void check_shelves(void) {
  for (struct store *store = stores; store < stores + plan.lanes; store++) {
    for (size_t i = 0; i < PARCELS; i++)
      unshelve(&store->shelved[i]);
  }
}
