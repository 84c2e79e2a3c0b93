/* A worker's life: mutations, with an event now and then. */
#include "torture.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

/* Workers take their graphs from here and swap them, so that objects change threads. */
static struct graph *_Atomic spare_graphs[MAX_LANES + 2];

void prepare_workers(void) {
  for (size_t i = 0; i < plan.lanes + 2; i++)
    spare_graphs[i] = new_graph();
}

static void take_graph(struct worker *worker) {
  for (size_t i = below(&worker->random, COUNT_OF(spare_graphs)); worker->graph == NULL; i++)
    worker->graph = atomic_exchange(&spare_graphs[i % COUNT_OF(spare_graphs)], NULL);
}

static void return_graph(struct worker *worker) {
  audit(worker->graph);
  for (size_t i = 0; worker->graph != NULL; i++)
    worker->graph = atomic_exchange(&spare_graphs[i % COUNT_OF(spare_graphs)], worker->graph);
}

static void swap_graph(struct worker *worker) {
  return_graph(worker);
  take_graph(worker);
}

static void take_step(struct worker *worker) {
  size_t choice = below(&worker->random, 256);
  if (choice == 0)
    shelve_new_parcel(worker);
  else if (choice == 1)
    move_shelved_parcel(worker);
  else if (choice < 24 && plan.has[MOVABLE_OBJECTS])
    tend_herd(worker);
  else
    mutate(worker->graph, &worker->random);
}

void mutate_a_while(struct worker *worker) {
  for (size_t left = below(&worker->random, 300); left > 0; left--)
    take_step(worker);
}

static void *mutate_and_collect(void *argument) {
  struct worker *worker = argument;
  mutate_a_while(worker);
  collect(worker);
  mutate_a_while(worker);
  collect(worker); /* the first may only have restored tracking */
  mutate_a_while(worker);
  audit(worker->graph);
  return NULL;
}

static void fork_and_go_on(struct worker *worker) {
  bool child_starts_thread = plan.has[THREADS] && one_in(&worker->random, 3);
  pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    mutate_and_collect(worker);
    if (child_starts_thread) {
      pthread_t thread;
      REQUIRE(GC_pthread_create(&thread, NULL, mutate_and_collect, worker) == 0);
      REQUIRE(GC_pthread_join(thread, NULL) == 0);
    }
    _exit(0);
  }
  mutate_a_while(worker);
  int status;
  while (waitpid(child, &status, 0) != child)
    REQUIRE(errno == EINTR);
  if (status != 0)
    fail("a forked child ended with the wait status %#x", status);
}

static void renew_ballast(struct worker *worker) {
  if (worker->lane == 0)
    renew_some_ballast(&worker->random);
}

static void release_memory(struct worker *worker) {
  GC_gcollect_and_unmap();
  mutate_a_while(worker);
}

#define ALWAYS FEATURE_COUNT

static const struct event {
  void (*run)(struct worker *);
  enum feature needs;
  unsigned weight;
} events[] = {
    {swap_graph, ALWAYS, 1},
    {hold_in_root_range, ALWAYS, 1},
    {hold_on_shelves, ALWAYS, 3},
    {hold_while_blocking, THREADS, 1},
    {hold_in_register, REGISTERS, 12},
    {hold_in_thread_local, THREAD_LOCALS, 2},
    {hold_in_key, KEYS, 2},
    {hold_in_library, LIBRARIES, 4},
    {hold_in_signal_handler, SIGNALS, 3},
    {fork_and_go_on, FORKS, 1},
    {switch_to_a_fiber, UNDECLARED_FIBERS, 8},
    {switch_to_a_fiber, REGISTERED_FIBERS, 8},
    {switch_to_a_fiber, ROOT_RANGE_FIBERS, 8},
    {renew_ballast, BALLAST, 8},
    {compact_herd, MOVABLE_OBJECTS, 2},
    {release_memory, RELEASING, 2},
};

static const struct event *choose_event(struct random *random) {
  const struct event *chosen = NULL;
  unsigned total = 0;
  for (const struct event *event = events; event < events + COUNT_OF(events); event++) {
    if (event->needs != ALWAYS && !plan.has[event->needs])
      continue;
    total += event->weight;
    if (below(random, total) < event->weight)
      chosen = event;
  }
  return chosen;
}

void work(unsigned lane, uint64_t seed) {
  struct worker worker = {.lane = lane, .random = {seed}};
  /* Events have a stream of their own, so that they replay whichever graph the worker gets. */
  struct random schedule = {mix(seed)};
  /* A thread that never registered may hold pointers only once it has allocated. */
  allocate_cleared(1);
  take_graph(&worker);
  start_signals(&worker);
  for (unsigned step = 0; step < plan.steps; step++) {
    if (one_in(&schedule, plan.event_odds)) {
      worker.random.state = random_bits(&schedule);
      choose_event(&schedule)->run(&worker);
    } else {
      take_step(&worker);
    }
  }
  end_fibers(&worker);
  stop_signals();
  end_herd(&worker);
  return_graph(&worker);
}
