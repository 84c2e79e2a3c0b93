/* The order of destructors: an owner before what it reaches, and in a cycle the oldest first,
 * and the rest as if it were their owner. */
#include "weak.h"

#include <gc_typed.h>

enum { MOST_NODES = 48, EDGES = 3 };

/* Nodes are numbered by age. Some are ordinary objects, through which owners still reach. */
struct node {
  size_t number;
  struct node *edges[EDGES];
};

static struct {
  size_t count;
  bool is_instance[MOST_NODES];
  bool points_to[MOST_NODES][MOST_NODES];
  bool reaches[MOST_NODES][MOST_NODES];
  size_t turn[MOST_NODES]; /* from 1, and 0 until the node is destroyed */
} model;

static size_t turns;
static struct node *volatile root;

static void note_turn(void *object) {
  size_t *turn = &model.turn[((struct node *)object)->number];
  CHECK_EQ(*turn, 0);
  *turn = ++turns;
}

static void close_transitively(void) {
  for (size_t via = 0; via < model.count; via++)
    for (size_t from = 0; from < model.count; from++)
      for (size_t to = 0; to < model.count; to++)
        model.reaches[from][to] |= model.reaches[from][via] && model.reaches[via][to];
}

/* Sizes vary, so that addresses say nothing of age. */
static NOINLINE void make_graph(uint64_t seed) {
  struct node *volatile nodes[MOST_NODES];
  memset(&model, 0, sizeof model);
  model.count = 2 + random_below(&seed, MOST_NODES - 1);
  for (size_t i = 0; i < model.count; i++) {
    model.is_instance[i] = random_below(&seed, 4) != 0;
    nodes[i] = tansu_alloc_instance(sizeof(struct node) + 40 * random_below(&seed, 5), model.is_instance[i] ? note_turn : NULL);
    nodes[i]->number = i;
    model.reaches[i][i] = true;
  }
  uint32_t density = 15 + random_below(&seed, 50);
  for (size_t i = 0; i < model.count * EDGES; i++) {
    size_t from = i / EDGES, to = random_below(&seed, model.count);
    if (random_below(&seed, 100) < density) {
      nodes[from]->edges[i % EDGES] = (struct node *)((char *)nodes[to] + 8 * random_below(&seed, 2));
      model.points_to[from][to] = model.reaches[from][to] = true;
    }
  }
  root = nodes[0];
  close_transitively();
}

static size_t oldest_in_cycle_of(size_t node) {
  size_t oldest = 0;
  while (!(model.is_instance[oldest] && model.reaches[oldest][node] && model.reaches[node][oldest]))
    oldest++;
  return oldest;
}

/* Whether a path leads to the goal through no instance that is destroyed after it. */
static bool leads_to(size_t from, size_t goal, bool *seen) {
  if (from == goal)
    return true;
  if (seen[from] || model.turn[from] > model.turn[goal])
    return false;
  seen[from] = true;
  for (size_t to = 0; to < model.count; to++)
    if (model.points_to[from][to] && leads_to(to, goal, seen))
      return true;
  return false;
}

/* Of those that died in one collection, which are the turns after `since`. */
static void check_order(uint64_t seed, size_t since) {
  for (size_t node = 0; node < model.count; node++) {
    if (model.turn[node] <= since)
      continue;
    for (size_t owner = 0; owner < model.count; owner++)
      if (model.reaches[owner][node] && !model.reaches[node][owner] && model.turn[owner] > model.turn[node])
        FAIL("graph %lu: node %zu was destroyed before its owner %zu", seed, node, owner);
    if (!leads_to(oldest_in_cycle_of(node), node, (bool[MOST_NODES]){false}))
      FAIL("graph %lu: node %zu was destroyed too early in its cycle", seed, node);
  }
}

CASE(random_graphs_agree_with_a_model) {
  for (uint64_t seed = 1; seed <= 300; seed++) {
    make_graph(seed);
    size_t since = turns;
    if (seed % 64 == 0)
      churn();
    collect_fully();
    for (size_t i = 0; i < model.count; i++)
      CHECK_EQ(model.turn[i] != 0, model.is_instance[i] && !model.reaches[0][i]);
    check_order(seed, since);

    root = NULL;
    since = turns;
    collect_fully();
    for (size_t i = 0; i < model.count; i++)
      CHECK_EQ(model.turn[i] != 0, model.is_instance[i]);
    check_order(seed, since);
  }
}

/* Long chains, whose nodes are numbered by the turn that they are due. */

static void check_turn(void *object) { CHECK_EQ(((struct node *)object)->number, turns++); }

enum shape { OLDER_OWNS, YOUNGER_OWNS, RING_AGAINST_AGE };

static NOINLINE void make_chain(enum shape shape) {
  struct node *oldest = NULL, *previous = NULL;
  for (size_t i = 0; i < MILLION; i++) {
    struct node *node = tansu_alloc_instance(sizeof *node, check_turn);
    node->number = shape == OLDER_OWNS ? i : shape == YOUNGER_OWNS ? MILLION - 1 - i : (MILLION - i) % MILLION;
    if (previous == NULL)
      oldest = node;
    else if (shape == OLDER_OWNS)
      previous->edges[0] = node;
    else
      node->edges[0] = previous;
    previous = node;
  }
  if (shape == RING_AGAINST_AGE)
    oldest->edges[0] = previous;
  KEEP_ALIVE(oldest);
}

static void check_chain(enum shape shape) {
  make_chain(shape);
  CHECK_EQ(turns, 0);
  collect_fully();
  CHECK_EQ(turns, MILLION);
}

CASE(million_owned_by_older_ones, LARGE) { check_chain(OLDER_OWNS); }
CASE(million_owned_by_younger_ones, LARGE) { check_chain(YOUNGER_OWNS); }
CASE(million_in_a_ring, LARGE) { check_chain(RING_AGAINST_AGE); }

/* An owner reaches the value of its table's entry. */

enum { OWNERS = 64 };

static void *volatile key;

static void destroy_value(void *object) { ((struct node *)object)->number = 1; }

static void destroy_table_owner(void *object) {
  struct node *value = tansu_weak_table_get(*(tansu_weak_table **)object, key);
  CHECK_EQ(value->number, 0);
  turns++;
}

static NOINLINE void make_table_owners(void) {
  key = new_object();
  for (size_t i = 0; i < OWNERS; i++) {
    tansu_weak_table *table = new_table();
    put(table, key, tansu_alloc_instance(sizeof(struct node), destroy_value));
    *(tansu_weak_table **)tansu_alloc_instance(sizeof table, destroy_table_owner) = table;
  }
}

CASE(owner_goes_before_the_values_of_its_table) {
  make_table_owners();
  collect_fully();
  CHECK_MOST(turns, OWNERS);
}

/* Boehm's finalizers are owners too. */

static void use_value(void *object, void *unused UNUSED) {
  CHECK_EQ((*(struct node **)object)->number, 0);
  turns++;
}

static NOINLINE void make_finalizable_owners(void) {
  for (size_t i = 0; i < OWNERS; i++) {
    struct node **owner = GC_NEW(struct node *);
    *owner = tansu_alloc_instance(sizeof **owner, destroy_value);
    (i % 2 ? GC_register_finalizer : GC_register_finalizer_no_order)(owner, use_value, NULL, NULL, NULL);
  }
}

CASE(finalizable_owner_goes_before_its_instance) {
  make_finalizable_owners();
  collect_fully();
  CHECK_MOST(turns, OWNERS);
}

static struct node *volatile children[OWNERS];

static void destroy_owner(void *object) { use_value(object, NULL); }

static NOINLINE void make_owners_of_children(void) {
  for (size_t i = 0; i < OWNERS; i++) {
    children[i] = tansu_alloc_instance(sizeof(struct node), destroy_value);
    *(struct node **)tansu_alloc_instance(sizeof(void *), destroy_owner) = children[i];
  }
}

CASE(owner_that_is_still_waiting_goes_before_a_child_that_dies_later) {
  GC_set_finalize_on_demand(1);
  make_owners_of_children();
  clear_stack();
  GC_gcollect();
  for (size_t i = 0; i < OWNERS; i++)
    children[i] = NULL;
  churn();
  CHECK_EQ(turns, 0);
  collect_fully();
  CHECK_MOST(turns, OWNERS);
}

/* Objects with layouts are links like any other. */

static void destroy_counted_value(void *object) {
  destroy_value(object);
  turns++;
}

static void destroy_distant_owner(void *object) { destroy_owner(*(void **)object); }

static NOINLINE void make_owners_through_layouts(void) {
  GC_word bitmap = 1;
  GC_descr typed = GC_make_descriptor(&bitmap, 1);
  tansu_layout movable = tansu_define_layout(sizeof(void *), (size_t[]){0}, 1);
  for (size_t i = 0; i < OWNERS; i++) {
    void **link = i % 2 ? tansu_alloc_movable(movable) : GC_malloc_explicitly_typed(sizeof *link, typed);
    *link = tansu_alloc_instance(sizeof(struct node), destroy_counted_value);
    *(void **)tansu_alloc_instance(sizeof link, destroy_distant_owner) = link;
  }
}

CASE(owner_goes_before_what_it_reaches_through_a_layout) {
  make_owners_through_layouts();
  clear_stack();
  for (int i = 0; i < 3; i++)
    tansu_compact();
  CHECK_MOST(turns, 2 * OWNERS);
}
