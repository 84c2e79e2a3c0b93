/* Mark procedures and root hooks reach data that changes with no write to the heap. */
#include "places.h"

static void **outside;

/* Moves the second half of the places to a table that the collector does not scan by itself. */
static void put_places_outside(void **table) {
  CHECK(table != NULL);
  outside = memset(table, 0, BATCH * sizeof *table);
  for (size_t i = 0; i < BATCH; i++)
    places[BATCH + i] = (struct place){hide(table), i, true};
}

static void start_with_places_outside(void) {
  start_tracking_small_places();
  put_places_outside(malloc(BATCH * sizeof *outside));
}

typedef struct GC_ms_entry entry;

/* Free slots of the kind come here too, and are all zeroes. */
static entry *mark_outside(GC_word *object, entry *top, entry *limit, UNUSED GC_word environment) {
  for (size_t i = 0; object[0] != 0 && i < BATCH; i++)
    top = GC_MARK_AND_PUSH(outside[i], top, limit, &outside[i]);
  return top;
}

static NOINLINE void add_old_object_with(GC_mark_proc procedure) {
  int kind = GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(procedure), 0), 0, 1);
  GC_word *object = GC_generic_malloc(4 * sizeof *object, kind);
  CHECK(object != NULL);
  object[0] = 1;
  hang_on_chain(0, object);
  make_everything_old();
}

CASE(mark_procedure_with_data_from_malloc) {
  start_with_places_outside();
  add_old_object_with(mark_outside);
  check_writes_with_expected_kind();
}

CASE(mark_procedure_with_data_in_a_pointer_free_object) {
  start_tracking_small_places();
  put_places_outside(GC_malloc_atomic(BATCH * sizeof *outside));
  add_old_object_with(mark_outside);
  check_writes_with_expected_kind();
}

static _Atomic size_t heartbeats, procedure_calls;
static atomic_bool must_end;

static void beat(void) {
  while (!must_end) {
    heartbeats++;
    usleep(10);
  }
}

static entry *check_world_is_stopped(GC_word *object, entry *top, UNUSED entry *limit, UNUSED GC_word environment) {
  if (object[0] != 0) {
    size_t before = heartbeats;
    usleep(1000);
    CHECK_EQ(heartbeats, before);
    procedure_calls++;
  }
  return top;
}

CASE(mark_procedure_runs_in_every_collection_with_the_world_stopped) {
  start();
  add_old_object_with(check_world_is_stopped);
  struct thread thread = start_thread(REGISTERED, beat);
  while (heartbeats == 0)
    sched_yield();
  for (int i = 0; i < 4; i++) {
    size_t before = procedure_calls;
    await_kind(expected_kind);
    CHECK_GT(procedure_calls, before);
  }
  must_end = true;
  join_thread(thread);
}

static GC_push_other_roots_proc previous_hook;
static void (*hook_body)(void *start, void *end);

static void root_hook(void) {
  hook_body(outside, outside + BATCH);
  if (previous_hook != NULL)
    previous_hook();
}

static void install_root_hook(void (*body)(void *, void *)) {
  hook_body = body;
  previous_hook = GC_get_push_other_roots();
  GC_set_push_other_roots(root_hook);
}

CASE(root_hook_with_push_all) {
  start_with_places_outside();
  install_root_hook(GC_push_all);
  check_writes_with_expected_kind();
}

CASE(root_hook_with_push_all_eager) {
  start_with_places_outside();
  install_root_hook(GC_push_all_eager);
  check_writes_with_expected_kind();
}

static void push_if_written(void *start, void *end) {
  GC_push_conditional(start, end, 0);
}

CASE(root_hook_with_push_conditional) {
  start_with_places_outside();
  install_root_hook(push_if_written);
  check_writes_with_expected_kind();
}

CASE(root_hook_with_data_in_a_pointer_free_object) {
  start_tracking_small_places();
  put_places_outside(GC_malloc_atomic(BATCH * sizeof *outside));
  install_root_hook(GC_push_all);
  check_writes_with_expected_kind();
}

CASE(added_roots) {
  start_with_places_outside();
  GC_add_roots(outside, outside + BATCH);
  check_writes_with_expected_kind();
}

/* Crystal takes a lock in the start callback, and releases it in the root hook. */

static _Atomic pid_t lock_owner;
static __thread bool is_program_thread;

static void lock(void) {
  CHECK(is_program_thread);
  CHECK_EQ(atomic_exchange(&lock_owner, gettid()), 0);
  count_stop();
}

static void push_and_unlock(void *start, void *end) {
  GC_push_all_eager(start, end);
  CHECK_EQ(atomic_exchange(&lock_owner, 0), gettid());
}

static void start_with_lock(void) {
  is_program_thread = true;
  start_with_places_outside();
  GC_set_start_callback(lock);
  install_root_hook(push_and_unlock);
}

CASE(start_callback_and_root_hook_pair) {
  start_with_lock();
  for (int i = 0; i < 4; i++) {
    size_t stops_before = stops;
    await_kind(expected_kind);
    CHECK_GE(stops - stops_before, expected_kind == TANSU_CONCURRENT ? 2 : 1);
    CHECK_EQ(lock_owner, 0);
  }
}

static void collect_several_times(void) {
  is_program_thread = true;
  for (int i = 0; i < 4; i++)
    hold_on_stack(await_collection);
}

CASE(pairing_holds_when_threads_compete) {
  start_with_lock();
  struct thread first = start_thread(REGISTERED, collect_several_times);
  struct thread second = start_thread(REGISTERED, collect_several_times);
  check_writes_are_seen();
  join_thread(first);
  join_thread(second);
  CHECK_EQ(lock_owner, 0);
}

/* A step this short cannot meet the deadline of a final stop at the first try. */
CASE(pairing_holds_under_the_shortest_steps) {
  start_with_lock();
  struct batch *batch = leave_work_pending();
  for (size_t steps = 0; tansu_step(1); steps++) {
    CHECK_LT(steps, MOST_STEPS);
    CHECK_EQ(lock_owner, 0);
    move_to_other_place(steps % BATCH);
  }
  check_survival(batch);
  CHECK_EQ(lock_owner, 0);
}

static int give_up_once_locked(void) {
  return lock_owner != 0;
}

CASE(pairing_holds_when_a_collection_is_abandoned) {
  start_with_lock();
  struct batch *batch = leave_work_pending();
  GC_try_to_collect(give_up_once_locked);
  CHECK_EQ(lock_owner, 0);
  check_survival(batch);
  check_tracking_recovers();
}

enum { MADE_IN_EACH_STOP = 500 };
static void **hooks_list;
static size_t hooks_length;

static void lengthen_list(void) {
  for (size_t i = 0; i < MADE_IN_EACH_STOP; i++) {
    void **node = GC_malloc(200);
    node[1] = (void *)++hooks_length;
    store(node, 0, hooks_list[0]);
    store(hooks_list, 0, node);
  }
}

/* Crystal's makes its first thread's object, if nothing has needed that yet. */
CASE(root_hook_allocates) {
  start();
  hooks_list = GC_malloc(sizeof *hooks_list);
  make_everything_old();
  GC_set_push_other_roots(lengthen_list);
  for (int i = 0; i < 5; i++)
    await_collection();
  GC_set_push_other_roots(NULL);
  CHECK_GE(hooks_length, 5 * MADE_IN_EACH_STOP);
  for (void **node = hooks_list[0]; node != NULL; node = node[0])
    CHECK_EQ(node[1], hooks_length--);
  CHECK_EQ(hooks_length, 0);
}
