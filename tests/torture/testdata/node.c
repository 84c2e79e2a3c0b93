/* The nodes of the graphs: how they are allocated, checked and finalized. */
#include "torture.h"

#include <gc_mark.h>
#include <gc_typed.h>
#include <stdatomic.h>
#include <string.h>
#include <tansu.h>

/* Boehm lacks it, and the program must link with it too. */
#pragma weak tansu_alloc_instance

enum { BATCH_NODE_SIZE = 96 };

static GC_descr layouts[MAX_EDGES + 1]; /* by count of edges */
static int kind_with_mark_procedure;
static struct node *_Atomic resurrected;

/* It also gets cleared nodes that are not yet in use, which have no edges. */
static struct GC_ms_entry *mark_node(GC_word *object, struct GC_ms_entry *top, struct GC_ms_entry *limit,
                                     GC_word environment) {
  struct node *node = (struct node *)object;
  (void)environment;
  top = GC_MARK_AND_PUSH(node->attachment, top, limit, &node->attachment);
  for (size_t i = 0; i < node->edge_count; i++)
    top = GC_MARK_AND_PUSH((void *)node->edges[i], top, limit, (void **)&node->edges[i]);
  return top;
}

void prepare_node_kinds(void) {
  if (!plan.has[CLIENT_KINDS])
    return;
  size_t first_edge = GC_WORD_OFFSET(struct node, edges);
  for (size_t count = 0; count <= MAX_EDGES; count++) {
    GC_word bitmap[1] = {0};
    GC_set_bit(bitmap, GC_WORD_OFFSET(struct node, attachment));
    for (size_t i = 0; i < count; i++)
      GC_set_bit(bitmap, first_edge + i);
    layouts[count] = GC_make_descriptor(bitmap, first_edge + count);
  }
  kind_with_mark_procedure = GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_node), 0), 0, 1);
}

static uint64_t *filler(const struct node *node) {
  return (uint64_t *)&node->edges[node->edge_count];
}

static size_t filler_words(const struct node *node) {
  return (node->size - sizeof *node) / sizeof(uint64_t) - node->edge_count;
}

static size_t edge_count_for(uint64_t stamp) {
  return stamp % (MAX_EDGES + 1);
}

static size_t size_for(uint64_t stamp) {
  size_t most_filler = (stamp >> 8) % 16 == 0 ? 400 : 8;
  return sizeof(struct node) + (edge_count_for(stamp) + (stamp >> 16) % most_filler) * sizeof(uint64_t);
}

void check_node_contents(const struct node *node, const char *holder) {
  if (node->size != size_for(node->stamp) || node->edge_count != edge_count_for(node->stamp))
    fail("node %p, held by %s, has a damaged header", (void *)node, holder);
  for (size_t i = 0; i < filler_words(node); i++) {
    if (filler(node)[i] != node->stamp + i)
      fail("node %p, held by %s, has %#lx for %#lx", (void *)node, holder, filler(node)[i], node->stamp + i);
  }
}

static void check_node_and_children(const struct node *node, const char *holder) {
  check_node_contents(node, holder);
  for (size_t i = 0; i < node->edge_count; i++) {
    if (node->edges[i] == NULL)
      continue;
    const struct node *child = GC_base(node->edges[i]);
    if (child == NULL)
      fail("a child of node %p, held by %s, is outside the heap", (void *)node, holder);
    check_node_contents(child, holder);
  }
}

static void replace_resurrected(struct node *node) {
  struct node *previous = atomic_exchange(&resurrected, node);
  if (previous != NULL)
    check_node_and_children(previous, "its resurrection");
}

void check_resurrected_node(void) {
  replace_resurrected(NULL);
}

/* The client data is a tree that only the registration keeps alive. */
static void finalize(void *object, void *tree) {
  struct node *node = object;
  check_node_and_children(node, "its finalizer");
  check_tree(tree, node->stamp, 1, "a finalizer's registration");
  if (node->finalized++ != 0)
    fail("node %p was finalized twice", object);
  if (mix(node->stamp) % 8 == 0)
    replace_resurrected(node);
  allocate_cleared(node->size);
}

/* A node with edges may join a cycle, which ordered finalization would never free. */
static void add_finalizer(struct node *node) {
  void *tree = build_tree(node->stamp, 1);
  if (node->edge_count == 0)
    GC_register_finalizer(node, finalize, tree, NULL, NULL);
  else
    GC_register_finalizer_no_order(node, finalize, tree, NULL, NULL);
}

static void destroy(void *object) {
  struct node *node = object;
  check_node_and_children(node, "its destructor");
  if (node->finalized++ != 0)
    fail("node %p was destroyed twice", object);
  if (mix(node->stamp) % 8 == 0)
    replace_resurrected(node);
}

static void *take_from_batch(void **batch) {
  if (*batch == NULL)
    *batch = GC_malloc_many(BATCH_NODE_SIZE + GC_get_all_interior_pointers());
  void *object = *batch;
  REQUIRE(object != NULL);
  *batch = GC_NEXT(object);
  GC_NEXT(object) = NULL;
  return object;
}

static struct node *allocate_node(struct random *random, size_t size, size_t edge_count, void **batch) {
  if (plan.has[CLIENT_KINDS] && one_in(random, 4))
    return GC_malloc_explicitly_typed(size, layouts[edge_count]);
  if (plan.has[CLIENT_KINDS] && one_in(random, 4))
    return GC_generic_malloc(size, kind_with_mark_procedure);
  if (size <= BATCH_NODE_SIZE && one_in(random, 4))
    return take_from_batch(batch);
  return GC_malloc(size);
}

/* batch holds the unused part of a list from GC_malloc_many. */
struct node *new_node(struct random *random, void **batch) {
  uint64_t stamp = random_bits(random);
  bool is_instance = plan.has[INSTANCES] && one_in(random, 8);
  struct node *node = is_instance ? tansu_alloc_instance(size_for(stamp), destroy)
                                  : allocate_node(random, size_for(stamp), edge_count_for(stamp), batch);
  REQUIRE(node != NULL);
  require_cleared(node, size_for(stamp));
  node->stamp = stamp;
  node->size = size_for(stamp);
  node->edge_count = edge_count_for(stamp);
  for (size_t i = 0; i < filler_words(node); i++)
    filler(node)[i] = stamp + i;
  if (plan.has[FINALIZERS] && !is_instance && one_in(random, 10))
    add_finalizer(node);
  return node;
}
