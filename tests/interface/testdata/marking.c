/* Marking: awkward shapes, helper threads, mark bits, and enumeration.
 * Marking any of these shapes in more than linear time would exceed the driver's timeout. */
#include "support/support.h"

static void init_with_markers(unsigned count) {
  GC_set_markers_count(count);
  GC_INIT();
  GC_start_mark_threads();
}

/* Reuses whatever a collection freed by mistake. */
static void collect_and_overwrite(void) {
  collect();
  make_garbage(8 * MIB, sizeof(struct node));
}

CASE(list_of_twenty_million_nodes, .not_under_stress = TOO_BIG) {
  GC_set_all_interior_pointers(0);
  init_with_markers(2);
  GC_disable();
  struct node *list = new_list(20000000);
  GC_enable();
  collect_and_overwrite();
  check_list(list, 20000000);
}

CASE(very_wide_array, .not_under_stress = TOO_BIG) {
  enum { WIDTH = 2000000 };
  init_with_markers(2);
  struct node **array = GC_malloc(WIDTH * sizeof *array);
  for (size_t i = 0; i < WIDTH; i++)
    array[i] = new_list(2);
  collect_and_overwrite();
  for (size_t i = 0; i < WIDTH; i++)
    check_list(array[i], 2);
}

/* Teeth on both sides of the spine fill the mark stack, whichever end is scanned first. */
struct comb {
  struct node *left;
  struct comb *next;
  struct node *right;
};

CASE(comb, .not_under_stress = TOO_BIG) {
  enum { LENGTH = 1000000 };
  init_with_markers(2);
  struct comb *comb = NULL;
  for (size_t i = 0; i < LENGTH; i++) {
    struct comb *joint = GC_malloc(sizeof *joint);
    *joint = (struct comb){new_list(1), comb, new_list(1)};
    comb = joint;
  }
  collect_and_overwrite();
  for (size_t i = 0; i < LENGTH; i++, comb = comb->next) {
    check_list(comb->left, 1);
    check_list(comb->right, 1);
  }
  CHECK(comb == NULL);
}

struct tree {
  struct tree *left, *right;
};

static struct tree *new_tree(int depth) {
  struct tree *tree = GC_malloc(sizeof *tree);
  if (depth > 0)
    *tree = (struct tree){new_tree(depth - 1), new_tree(depth - 1)};
  return tree;
}

static size_t count_nodes(const struct tree *tree) {
  return tree == NULL ? 0 : 1 + count_nodes(tree->left) + count_nodes(tree->right);
}

static size_t most_threads;

static void note_thread_count(GC_EventType event) {
  size_t count = event == GC_EVENT_END ? thread_count() : 0;
  if (count > most_threads)
    most_threads = count;
}

/* Returns the most threads seen while a tree of 64 MB was collected. */
static size_t threads_for_a_large_heap(void) {
  GC_set_on_collection_event(note_thread_count);
  struct tree *tree = new_tree(20);
  collect();
  collect_and_overwrite();
  CHECK_EQ(count_nodes(tree), (1 << 21) - 1);
  return most_threads;
}

CASE(small_program_has_one_thread) {
  GC_INIT();
  check_collector_works();
  CHECK_EQ(thread_count(), 1);
  CHECK_EQ(GC_get_parallel(), 0);
}

CASE(large_heap_gets_helpers_unasked, .tansu_only = "Boehm waits for the program's first thread",
     .not_under_stress = TOO_BIG) {
  setenv("GC_NPROCS", "2", 1);
  GC_INIT();
  CHECK_EQ(threads_for_a_large_heap(), 2);
}

CASE(one_marker_means_no_helper, .not_under_stress = TOO_BIG) {
  setenv("GC_MARKERS", "1", 1);
  GC_INIT();
  GC_start_mark_threads();
  CHECK_EQ(threads_for_a_large_heap(), 1);
  CHECK_EQ(GC_get_parallel(), 0);
}

CASE(marker_count_can_be_set, .not_under_stress = TOO_BIG) {
  init_with_markers(4);
  CHECK_EQ(GC_get_parallel(), 3);
  CHECK_EQ(GC_parallel, 3);
  GC_set_markers_count(8);
  size_t threads = threads_for_a_large_heap();
  CHECK_GT(threads, 1);
  CHECK_LE(threads, 4);
  CHECK_EQ(GC_get_parallel(), 3);
}

static struct tree *inherited_tree;

static void collect_inherited_tree(void) {
  collect_and_overwrite();
  CHECK_EQ(count_nodes(inherited_tree), (1 << 20) - 1);
}

CASE(child_of_fork_marks_without_the_parents_helpers, .not_under_stress = TOO_BIG) {
  init_with_markers(2);
  inherited_tree = new_tree(19);
  collect();
  CHECK_SUCCEEDS(run_in_child(collect_inherited_tree));
}

CASE(helpers_take_no_signals, .not_under_stress = TOO_BIG) {
  init_with_markers(2);
  CHECK_EQ(threads_for_a_large_heap(), 2);
  sigset_t terminate;
  sigemptyset(&terminate);
  sigaddset(&terminate, SIGTERM);
  sigprocmask(SIG_BLOCK, &terminate, NULL);
  kill(getpid(), SIGTERM);
  collect();
  CHECK_EQ(sigwaitinfo(&terminate, NULL), SIGTERM);
}

CASE(mark_bits_show_the_last_collection) {
  GC_INIT();
  hidden_pointer dead[GROUP_SIZE];
  GC_disable();
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    holders[i] = GC_malloc(48);
    dead[i] = hide(GC_malloc(48));
  }
  GC_enable();
  collect();
  GC_alloc_lock();
  int unmarked = 0;
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    CHECK_EQ(GC_is_marked(holders[i]), 1);
    unmarked += !GC_is_marked(reveal(dead[i]));
  }
  GC_alloc_unlock();
  CHECK_GE(unmarked, NEARLY_ALL);
}

CASE(mark_bits_can_be_cleared_and_set) {
  GC_INIT();
  FOR_EACH_SIZE (size) {
    holders[0] = GC_malloc(size);
    holders[1] = GC_malloc(size);
    collect();
    GC_alloc_lock();
    GC_clear_mark_bit(holders[0]);
    CHECK_EQ(GC_is_marked(holders[0]), 0);
    CHECK_EQ(GC_is_marked(holders[1]), 1);
    GC_set_mark_bit(holders[0]);
    CHECK_EQ(GC_is_marked(holders[0]), 1);
    GC_alloc_unlock();
  }
}

struct census {
  struct group *live, *dead;
  int live_visits[GROUP_SIZE];
  int dead_visits;
};

static void visit(void *object, size_t size, void *data) {
  struct census *census = data;
  CHECK_EQ(GC_base(object), object);
  CHECK_EQ(size, GC_size(object));
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    census->live_visits[i] += census->live->links[i] == hide(object);
    census->dead_visits += census->dead->links[i] == hide(object);
  }
}

CASE(enumeration_visits_each_reachable_object_once) {
  GC_INIT();
  FILL_HOLDERS(GC_generic_or_special_malloc(1 + holder * holder * 5, (int)(holder % 4)));
  GC_disable();
  struct group *dead = new_garbage_group();
  struct census census = {.live = watch_holders(), .dead = memcpy(new_group(), dead, sizeof *dead)};
  GC_enable();
  collect();
  GC_alloc_lock();
  GC_enumerate_reachable_objects_inner(visit, &census);
  GC_alloc_unlock();
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK_EQ(census.live_visits[i], 1);
  CHECK_LE(census.dead_visits, GROUP_SIZE - NEARLY_ALL);
}
