/* Programs to run under an observer. */
#include "subject.h"

static NOINLINE void make_garbage(void) {
  for (int i = 0; i < 100000; i++)
    KEEP_ALIVE(GC_malloc(200));
}

static void collect_three_times(void) {
  GC_INIT();
  GC_word before = GC_get_gc_no();
  fill_cache(10000);
  for (int i = 0; i < 3; i++) {
    make_garbage();
    GC_gcollect();
  }
  printf("process %d made %lu collections\n", getpid(), (unsigned long)(GC_get_gc_no() - before));
  fflush(stdout);
}

CASE(collects) { collect_three_times(); }

CASE(is_killed) {
  collect_three_times();
  kill(0, SIGINT); /* as Ctrl-C does */
}

CASE(forks) {
  fill_cache(10000);
  pid_t child = fork();
  if (child == 0)
    exit(0);
  CHECK_EQ(wait(NULL), child);
  CHECK(wait(NULL) == -1 && errno == ECHILD);
  printf("child %d\n", child);
}

CASE(runs_out_of_memory) {
  GC_set_max_heap_size(8 * MIB);
  for (struct node *node; (node = GC_malloc(1000)) != NULL; forgotten_cache = node)
    node->next = forgotten_cache;
  forgotten_cache = NULL;
}

static NOINLINE void leak_some(void) {
  for (int i = 0; i < 1000; i++)
    KEEP_ALIVE(malloc(1000));
  clear_stack();
}

CASE(leaks) { leak_some(); }

CASE(leaks_and_forks) {
  leak_some();
  case_forks();
}

CASE(leaks_and_stands_by) {
  leak_some();
  stand_by();
}
