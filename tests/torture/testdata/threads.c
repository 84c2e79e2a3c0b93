/* The threads of a round: lanes of workers, and one that collects on request. */
#include "torture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 100 };

/* A thread takes a ticket once its pointer is in place. The ticket is served when a
 * collection has ended since. holders_amd64.S takes tickets too. */
_Atomic uint64_t tickets_taken, tickets_served;

static atomic_bool lanes_ended;

static void *serve_tickets(void *unused) {
  while (!lanes_ended) {
    uint64_t taken = tickets_taken;
    if (taken == tickets_served) {
      usleep(POLL_MICROSECONDS);
      continue;
    }
    collect(NULL);
    tickets_served = taken;
  }
  return unused;
}

static void wait_for_other_thread_to_collect(void) {
  uint64_t ticket = ++tickets_taken;
  while (tickets_served < ticket)
    usleep(POLL_MICROSECONDS);
}

/* Returns after a whole collection, and some allocation that may reuse what it freed. */
void await_collection(struct worker *worker) {
  if (plan.has[THREADS] && !one_in(&worker->random, 3))
    wait_for_other_thread_to_collect();
  else
    collect(worker);
  mutate_a_while(worker);
}

static void *block(void *unused) {
  wait_for_other_thread_to_collect();
  return unused;
}

void hold_while_blocking(struct worker *worker) {
  struct parcel parcel;
  void *volatile tree;
  pack(&worker->random, &parcel, &tree);
  GC_do_blocking(block, NULL);
  unpack(&parcel, tree, "the stack of a thread in GC_do_blocking");
}

/* One worker's turn in a lane. */
static struct shift {
  uint64_t seed;
  struct parcel result;
  atomic_bool ended;
} shifts[MAX_LANES];

static void *work_shift(void *argument) {
  struct shift *shift = argument;
  work(shift - shifts, shift->seed);
  return NULL;
}

static void *register_and_work_shift(void *shift) {
  struct GC_stack_base base;
  REQUIRE(GC_get_stack_base(&base) == GC_SUCCESS);
  REQUIRE(GC_register_my_thread(&base) == GC_SUCCESS);
  work_shift(shift);
  REQUIRE(GC_unregister_my_thread() == GC_SUCCESS);
  return NULL;
}

static void run_plain_thread(void *(*start)(void *), struct shift *shift) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, start, shift) == 0);
  REQUIRE(pthread_join(thread, NULL) == 0);
}

static void *work_shift_for_result(void *argument) {
  struct shift *shift = *(struct shift **)argument;
  struct random random = {~shift->seed};
  void *volatile result;
  work_shift(shift);
  pack(&random, &shift->result, &result);
  shift->ended = true;
  return result;
}

/* The argument and the result are objects that only the thread library holds for a while. */
static void run_collector_thread(struct shift *shift) {
  struct shift **argument = allocate_cleared(sizeof *argument);
  *argument = shift;
  shift->ended = false;
  pthread_t thread;
  REQUIRE(GC_pthread_create(&thread, NULL, work_shift_for_result, argument) == 0);
  while (!shift->ended)
    usleep(10 * POLL_MICROSECONDS);
  wait_for_other_thread_to_collect();
  void *result;
  REQUIRE(GC_pthread_join(thread, &result) == 0);
  unpack(&shift->result, result, "an ended thread");
}

static void *run_lane(void *argument) {
  struct shift *shift = argument;
  struct random random = {mix(mix(plan.seed) + (shift - shifts))};
  for (unsigned i = 0; i < plan.shifts; i++) {
    shift->seed = random_bits(&random);
    size_t way = below(&random, 3);
    if (shift == shifts)
      work_shift(shift);
    else if (way == 0 && plan.has[UNKNOWN_THREADS])
      run_plain_thread(work_shift, shift);
    else if (way == 1 && plan.has[SELF_REGISTERED_THREADS])
      run_plain_thread(register_and_work_shift, shift);
    else
      run_collector_thread(shift);
  }
  return NULL;
}

void run_lanes(void) {
  if (!plan.has[THREADS]) {
    run_lane(&shifts[0]);
    return;
  }
  if (plan.has[SELF_REGISTERED_THREADS])
    GC_allow_register_threads();
  pthread_t server, lanes[MAX_LANES];
  REQUIRE(GC_pthread_create(&server, NULL, serve_tickets, NULL) == 0);
  for (unsigned i = 1; i < plan.lanes; i++)
    REQUIRE(GC_pthread_create(&lanes[i], NULL, run_lane, &shifts[i]) == 0);
  run_lane(&shifts[0]);
  for (unsigned i = 1; i < plan.lanes; i++)
    REQUIRE(GC_pthread_join(lanes[i], NULL) == 0);
  lanes_ended = true;
  REQUIRE(GC_pthread_join(server, NULL) == 0);
}
