/* Graphs and their shadows. Every change is made to both, and every node that the shadow
 * can reach must be as the shadow describes it. One thread at a time uses a graph. */
#include "torture.h"

#include <stdlib.h>
#include <tansu.h>

/* Boehm lacks these, and the program must link with it too. */
#pragma weak tansu_make_weak
#pragma weak tansu_weak_get
#pragma weak tansu_new_weak_table
#pragma weak tansu_weak_table_put
#pragma weak tansu_weak_table_get

enum { ROOT_COUNT = 16, SHADOW_COUNT = 4096, LONGEST_WALK = 12, NOTE_CELLS = 3 };

struct shadow_edge {
  struct shadow *target;
  size_t offset; /* of the real pointer within the target */
};

struct shadow {
  hidden_pointer address; /* zero while the shadow is unused */
  uint64_t stamp;
  struct shadow_edge edges[MAX_EDGES];
  struct attachment attachment;
  hidden_pointer weak; /* what the node's weak field holds until it is cleared */
  void *link;          /* cleared if the collector takes the node for dead */
  tansu_weak reference; /* 0, or else the node is also a key of its graph's table */
  bool reached;
  struct shadow *next; /* among the unused, or those that an audit has yet to check */
};

struct shadows {
  struct shadow_edge roots[ROOT_COUNT];
  struct shadow *unused;
  struct shadow all[SHADOW_COUNT];
};

struct graph {
  struct shadows *shadows;
  void *batch;
  tansu_weak_table *notes; /* has the only pointers to its values */
  char *roots[ROOT_COUNT];
};

/* A root or a node's edge, with its shadow. */
struct edge {
  struct node *owner; /* keeps `real` valid when interior pointers are off */
  char **real;
  struct shadow_edge *shadow;
};

struct graph *new_graph(void) {
  struct graph *graph = allocate_cleared(sizeof *graph);
  graph->shadows = calloc(1, sizeof *graph->shadows);
  REQUIRE(graph->shadows != NULL);
  if (plan.has[WEAK_REFERENCES])
    REQUIRE((graph->notes = tansu_new_weak_table()) != NULL);
  return graph;
}

static struct node *checked_node(const struct shadow *shadow) {
  struct node *node = reveal(shadow->address);
  if (shadow->link == NULL)
    fail("the link to the reachable node %p was cleared", (void *)node);
  if (shadow->reference != 0 && tansu_weak_get(shadow->reference) != node)
    fail("the weak reference to the reachable node %p was cleared", (void *)node);
  if (node->stamp != shadow->stamp)
    fail("the reachable node %p has the stamp %#lx for %#lx", (void *)node, node->stamp, shadow->stamp);
  check_node_contents(node, "a graph");
  if (node->finalized)
    fail("the reachable node %p was finalized", (void *)node);
  hidden_pointer weak = *(volatile hidden_pointer *)&node->weak;
  if (weak != 0 && weak != shadow->weak)
    fail("the weak field of node %p has %#lx for %#lx", (void *)node, weak, shadow->weak);
  void *attachment = shadow->attachment.kind == NO_ATTACHMENT ? NULL : reveal(shadow->attachment.address);
  if (node->attachment != attachment)
    fail("node %p has the buffer %p for %p", (void *)node, node->attachment, attachment);
  return node;
}

static struct shadow *follow(struct edge edge) {
  struct shadow *target = edge.shadow->target;
  char *expected = target == NULL ? NULL : (char *)reveal(target->address) + edge.shadow->offset;
  if (*edge.real != expected)
    fail("the edge at %p has %p for %p", (void *)edge.real, (void *)*edge.real, (void *)expected);
  return target;
}

static struct edge root_edge(struct graph *graph, size_t index) {
  return (struct edge){NULL, &graph->roots[index], &graph->shadows->roots[index]};
}

static struct edge node_edge(struct node *node, struct shadow *shadow, size_t index) {
  return (struct edge){node, &node->edges[index], &shadow->edges[index]};
}

/* Auditing. */

static void reach(struct edge edge, struct shadow **pending) {
  struct shadow *target = follow(edge);
  if (target != NULL && !target->reached) {
    target->reached = true;
    target->next = *pending;
    *pending = target;
  }
}

static void check_reachable_nodes(struct graph *graph) {
  struct shadow *pending = NULL;
  for (size_t i = 0; i < ROOT_COUNT; i++)
    reach(root_edge(graph, i), &pending);
  while (pending != NULL) {
    struct shadow *shadow = pending;
    pending = shadow->next;
    struct node *node = checked_node(shadow);
    check_attachment(&shadow->attachment);
    if (shadow->reference != 0)
      check_tree(tansu_weak_table_get(graph->notes, node), node->stamp, NOTE_CELLS, "a weak table");
    for (size_t i = 0; i < node->edge_count; i++)
      reach(node_edge(node, shadow, i), &pending);
  }
}

static void recycle_unreached_shadows(struct shadows *shadows) {
  shadows->unused = NULL;
  for (struct shadow *shadow = shadows->all; shadow < shadows->all + SHADOW_COUNT; shadow++) {
    if (shadow->reached) {
      shadow->reached = false;
      continue;
    }
    if (shadow->link == &shadow->link)
      GC_unregister_disappearing_link(&shadow->link);
    forget_attachment(&shadow->attachment);
    *shadow = (struct shadow){.next = shadows->unused};
    shadows->unused = shadow;
  }
}

void audit(struct graph *graph) {
  check_reachable_nodes(graph);
  recycle_unreached_shadows(graph->shadows);
  KEEP_ALIVE(graph);
}

/* Mutating. */

/* The target must be reachable, or held by the caller. */
static void set_edge(struct random *random, struct edge edge, struct shadow *target) {
  char *pointer = NULL;
  size_t offset = 0;
  if (target != NULL) {
    struct node *node = checked_node(target);
    if (plan.has[INTERIOR_POINTERS] && one_in(random, 3))
      offset = one_in(random, 4) ? node->size : below(random, node->size);
    pointer = (char *)node + offset;
  }
  *edge.shadow = (struct shadow_edge){target, offset};
  *edge.real = pointer;
  KEEP_ALIVE(edge.owner);
}

static struct edge walk(struct graph *graph, struct random *random) {
  struct edge edge = root_edge(graph, below(random, ROOT_COUNT));
  for (size_t left = 1 + below(random, LONGEST_WALK); left > 0; left--) {
    struct shadow *shadow = follow(edge);
    if (shadow == NULL)
      break;
    struct node *node = checked_node(shadow);
    if (node->edge_count == 0)
      break;
    edge = node_edge(node, shadow, below(random, node->edge_count));
  }
  return edge;
}

static struct shadow *take_shadow(struct graph *graph, struct random *random) {
  struct shadows *shadows = graph->shadows;
  while (shadows->unused == NULL) {
    set_edge(random, root_edge(graph, below(random, ROOT_COUNT)), NULL);
    audit(graph);
  }
  struct shadow *shadow = shadows->unused;
  shadows->unused = shadow->next;
  return shadow;
}

/* A link that is registered points to itself, and one that is not to its shadow. */
static void watch(struct random *random, struct shadow *shadow, struct node *node) {
  shadow->link = shadow;
  if (plan.has[LINKS] && one_in(random, 6)) {
    shadow->link = &shadow->link;
    REQUIRE(GC_general_register_disappearing_link(&shadow->link, node) == GC_SUCCESS);
  }
}

static void insert_node(struct graph *graph, struct random *random) {
  struct shadow *shadow = take_shadow(graph, random);
  struct node *node = new_node(random, &graph->batch);
  shadow->address = hide(node);
  shadow->stamp = node->stamp;
  watch(random, shadow, node);
  if (plan.has[WEAK_REFERENCES] && one_in(random, 6)) {
    REQUIRE((shadow->reference = tansu_make_weak(node)) != 0);
    REQUIRE(tansu_weak_table_put(graph->notes, node, build_tree(node->stamp, NOTE_CELLS)));
  }

  struct edge edge = walk(graph, random);
  if (node->edge_count > 0)
    set_edge(random, node_edge(node, shadow, below(random, node->edge_count)), follow(edge));
  set_edge(random, edge, shadow);
  KEEP_ALIVE(node);
}

static void copy_edge(struct graph *graph, struct random *random) {
  struct shadow *target = follow(walk(graph, random));
  set_edge(random, walk(graph, random), target);
}

/* For the length of an allocation, a part of the graph may hang from a local variable alone. */
static void move_edge(struct graph *graph, struct random *random) {
  struct edge from = walk(graph, random);
  struct shadow *target = follow(from);
  struct node *held = target == NULL ? NULL : checked_node(target);
  set_edge(random, from, NULL);
  allocate_cleared(1 + below(random, 2048));
  set_edge(random, walk(graph, random), target);
  KEEP_ALIVE(held);
}

static void change_buffer(struct graph *graph, struct random *random) {
  struct shadow *shadow = follow(walk(graph, random));
  if (shadow != NULL)
    change_attachment(random, &shadow->attachment, &checked_node(shadow)->attachment);
}

/* If the holder dies first and its link lingers, clearing it will damage the memory's next user. */
static void point_weakly(struct graph *graph, struct random *random) {
  struct shadow *holder = follow(walk(graph, random));
  struct shadow *target = follow(walk(graph, random));
  if (holder == NULL || target == NULL)
    return;
  struct node *node = checked_node(holder);
  GC_unregister_disappearing_link((void **)&node->weak);
  node->weak = holder->weak = target->address;
  REQUIRE(GC_general_register_disappearing_link((void **)&node->weak, checked_node(target)) == GC_SUCCESS);
}

void mutate(struct graph *graph, struct random *random) {
  size_t percent = below(random, 100);
  if (percent < 66)
    insert_node(graph, random);
  else if (percent < 76)
    copy_edge(graph, random);
  else if (percent < 84)
    move_edge(graph, random);
  else if (percent < 96)
    change_buffer(graph, random);
  else if (percent < 98 && plan.has[LINKS])
    point_weakly(graph, random);
  else
    set_edge(random, walk(graph, random), NULL);
  KEEP_ALIVE(graph);
}
