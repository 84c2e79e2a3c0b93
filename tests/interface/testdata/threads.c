/* The life of a thread: creation, registration, exit, and fork. */
#include "support/support.h"

enum { LIST_LENGTH = 2000 };

static void *build_and_check_lists(void *rounds) {
  CHECK(GC_thread_is_registered());
  for (uintptr_t i = 0; i < (uintptr_t)rounds; i++) {
    struct node *list = new_list(LIST_LENGTH);
    if (i % 4 == 0)
      GC_gcollect();
    make_garbage(16 * KIB, 16 + i % 20 * 24);
    check_list(list, LIST_LENGTH);
  }
  return new_list(LIST_LENGTH);
}

CASE(threads_allocate_and_collect_together) {
  GC_INIT();
  pthread_t threads[6];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    threads[i] = start_thread(build_and_check_lists, (void *)12);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    check_list(join_thread(threads[i]), LIST_LENGTH);
}

CASE(creating_a_thread_initializes) {
  check_list(join_thread(start_thread(build_and_check_lists, (void *)1)), LIST_LENGTH);
  CHECK(GC_thread_is_registered());
  check_collector_works();
}

static _Atomic(void *) exchange_slots[64];

static void *exchange_and_free(void *seed) {
  unsigned state = (unsigned)(uintptr_t)seed;
  for (int i = 0; i < 4000; i++) {
    size_t size = 16 + (size_t)rand_r(&state) % 300;
    size_t *mine = GC_malloc(size);
    CHECK(is_filled(mine, 0, size));
    *(size_t *)filled(mine, 0x33, size) = size;
    size_t *theirs = atomic_exchange(&exchange_slots[rand_r(&state) % 64], mine);
    if (theirs == NULL)
      continue;
    if (i % 3 == 0)
      theirs = GC_realloc(theirs, 2 * *theirs);
    CHECK(is_filled(theirs + 1, 0x33, *theirs - sizeof *theirs));
    if (i % 5 != 0)
      GC_free(theirs);
    if (i % 500 == 0)
      GC_gcollect();
  }
  return NULL;
}

CASE(objects_are_freed_by_other_threads) {
  GC_INIT();
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    threads[i] = start_thread(exchange_and_free, (void *)i);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    join_thread(threads[i]);
}

static void *pause_holding_one(void *group) {
  void *volatile witness = new_witness(group);
  pause_worker();
  static atomic_int resumptions;
  if (resumptions++ % 50 == 0)
    GC_gcollect();
  CHECK(is_witness(witness));
  return NULL;
}

CASE(hundreds_of_threads_on_small_stacks, .not_under_stress = TOO_BIG) {
  GC_INIT();
  pthread_attr_t small;
  pthread_attr_init(&small);
  CHECK_EQ(pthread_attr_setstacksize(&small, 64 * KIB), 0);
  struct group *group = new_group();
  pthread_t threads[300];
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    CHECK_EQ(GC_pthread_create(&threads[i], &small, pause_holding_one, group), 0);
    await_pause();
  }
  CHECK_KEPT(group);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    resume_worker();
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    join_thread(threads[i]);
  CHECK_FREED(group);
}

static atomic_bool stop_collecting;

static void *collect_until_stopped(void *unused UNUSED) {
  while (!stop_collecting) {
    GC_gcollect();
    make_garbage(4 * KIB, WITNESS_SIZE);
    usleep(200);
  }
  return NULL;
}

static void stop_collector(pthread_t collector) {
  stop_collecting = true;
  join_thread(collector);
}

static void *check_argument(void *witness) {
  CHECK(is_witness(witness));
  return witness;
}

static NOINLINE pthread_t start_with_witness(thread_function *function, struct group *group) {
  return start_thread(function, new_witness(group));
}

CASE(argument_lives_until_the_thread_starts) {
  GC_INIT();
  struct group *group = new_group();
  pthread_t collector = start_thread(collect_until_stopped, NULL);
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    pthread_t thread = start_with_witness(check_argument, group);
    clear_stack();
    GC_gcollect();
    CHECK(is_witness(join_thread(thread)));
  }
  stop_collector(collector);
}

static void *return_witness(void *group) {
  return new_witness(group);
}

static void *exit_with_witness(void *group) {
  GC_pthread_exit(new_witness(group));
}

static void await_thread_count(size_t count) {
  while (thread_count() > count)
    usleep(1000);
}

static void init_without_helpers(void) {
  GC_set_markers_count(1);
  GC_INIT();
}

static struct group *run_threads_to_their_end(pthread_t *threads, thread_function *function) {
  struct group *results = new_group();
  for (size_t i = 0; i < GROUP_SIZE; i++)
    threads[i] = start_thread(function, results);
  await_thread_count(1);
  return results;
}

static void check_results_live_until_the_join(thread_function *function) {
  init_without_helpers();
  pthread_t threads[GROUP_SIZE];
  struct group *results = run_threads_to_their_end(threads, function);
  CHECK_KEPT(results);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK(is_witness(join_thread(threads[i])));
  CHECK_FREED(results);
}

CASE(returned_result_lives_until_the_join) {
  check_results_live_until_the_join(return_witness);
}

CASE(result_passed_to_exit_lives_until_the_join, .tansu_only = "Boehm frees it") {
  check_results_live_until_the_join(exit_with_witness);
}

CASE(detaching_a_finished_thread_drops_its_result) {
  init_without_helpers();
  pthread_t threads[GROUP_SIZE];
  struct group *results = run_threads_to_their_end(threads, return_witness);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK_EQ(GC_pthread_detach(threads[i]), 0);
  CHECK_FREED(results);
}

CASE(detached_threads_leave_nothing_behind) {
  init_without_helpers();
  pthread_attr_t detached;
  pthread_attr_init(&detached);
  pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
  struct group *results = new_group();
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    pthread_t thread;
    CHECK_EQ(GC_pthread_create(&thread, &detached, return_witness, results), 0);
    CHECK_EQ(GC_pthread_detach(start_thread(return_witness, results)), 0);
  }
  await_thread_count(1);
  CHECK_FREED(results);
}

static void *allocate_each_small_size(void *unused UNUSED) {
  for (size_t size = 8; size <= 256; size += 16)
    filled(GC_malloc(size), 1, size);
  return NULL;
}

CASE(short_lived_threads_give_their_buffers_back, .not_under_stress = TOO_BIG) {
  GC_INIT();
  for (int i = 0; i < 1500; i++)
    join_thread(start_thread(allocate_each_small_size, NULL));
  CHECK_LT(GC_get_heap_size(), 64 * MIB);
}

CASE(failed_creation_returns_the_error) {
  GC_INIT();
  pthread_attr_t huge;
  pthread_attr_init(&huge);
  pthread_attr_setstacksize(&huge, (size_t)1 << 60);
  pthread_t thread;
  CHECK_EQ(GC_pthread_create(&thread, &huge, only_pause, NULL), EAGAIN);
  CHECK_EQ(GC_pthread_join(pthread_self(), NULL), EDEADLK);
  check_collector_works();
}

static void clean_up_with_the_collector(void *cleaned) {
  struct node *list = new_list(100);
  GC_gcollect();
  check_list(list, 100);
  *(bool *)cleaned = true;
}

static void *wait_to_be_cancelled(void *cleaned) {
  pthread_cleanup_push(clean_up_with_the_collector, cleaned);
  pause_holding_group(NULL);
  pause_worker();
  pthread_cleanup_pop(0);
  return NULL;
}

CASE(cancelled_thread_cleans_up_and_leaves) {
  GC_INIT();
  bool cleaned = false;
  pthread_t thread = start_paused_thread(wait_to_be_cancelled, &cleaned);
  CHECK_KEPT(stack_group);
  /* On Boehm, a thread that is cancelled while it leaves the stop signal's handler loses its result. */
  resume_worker();
  await_pause();
  CHECK_EQ(GC_pthread_cancel(thread), 0);
  CHECK(join_thread(thread) == PTHREAD_CANCELED);
  CHECK(cleaned);
  CHECK(!GC_is_disabled());
  CHECK_FREED(stack_group);
}

static void *collect_until_cancelled(void *unused UNUSED) {
  sem_post(&paused);
  for (;;) {
    make_garbage(8 * KIB, 64);
    GC_gcollect();
    pthread_testcancel();
  }
  return NULL;
}

CASE(cancellation_never_leaves_the_lock_held) {
  GC_INIT();
  for (int i = 0; i < 20; i++) {
    pthread_t thread = start_paused_thread(collect_until_cancelled, NULL);
    CHECK_EQ(GC_pthread_cancel(thread), 0);
    CHECK(join_thread(thread) == PTHREAD_CANCELED);
    check_collector_works();
  }
}

static void *register_and_hold(void *unused UNUSED) {
  CHECK(!GC_thread_is_registered());
  for (int round = 0; round < 2; round++) {
    register_this_thread();
    CHECK(GC_thread_is_registered());
    void *slots[GROUP_SIZE];
    stack_group = hold_in(slots);
    pause_worker();
    CHECK_EQ(GC_unregister_my_thread(), GC_SUCCESS);
    CHECK(!GC_thread_is_registered());
    pause_worker();
    KEEP_ALIVE(slots);
  }
  return NULL;
}

CASE(thread_is_a_root_while_registered) {
  GC_INIT();
  GC_allow_register_threads();
  pthread_t thread = start_plain_thread(register_and_hold, NULL);
  for (int round = 0; round < 2; round++) {
    await_pause();
    CHECK_KEPT(stack_group);
    resume_worker();
    await_pause();
    CHECK_FREED(stack_group);
    resume_worker();
  }
  CHECK_EQ(pthread_join(thread, NULL), 0);
}

static void *register_again(struct GC_stack_base *base, void *unused UNUSED) {
  CHECK_EQ(GC_register_my_thread(base), GC_DUPLICATE);
  return NULL;
}

static void *register_twice(struct GC_stack_base *base, void *unused UNUSED) {
  CHECK_EQ(GC_register_my_thread(base), GC_SUCCESS);
  GC_call_with_stack_base(register_again, NULL);
  pause_holding_group(NULL);
  CHECK_EQ(GC_unregister_my_thread(), GC_SUCCESS);
  return NULL;
}

static void *register_with_own_frame(void *unused UNUSED) {
  return GC_call_with_stack_base(register_twice, NULL);
}

CASE(second_registration_is_a_duplicate) {
  GC_INIT();
  GC_allow_register_threads();
  GC_call_with_stack_base(register_again, NULL);
  pthread_t thread = start_plain_thread(register_with_own_frame, NULL);
  await_pause();
  CHECK_KEPT(stack_group);
  resume_worker();
  CHECK_EQ(pthread_join(thread, NULL), 0);
}

static pthread_key_t exit_key;

static void work_in_destructor(void *done) {
  if (!GC_thread_is_registered())
    register_this_thread();
  check_collector_works();
  CHECK_EQ(GC_unregister_my_thread(), GC_SUCCESS);
  ++*(int *)done;
}

static void *set_exit_key(void *done) {
  if (!GC_thread_is_registered())
    register_this_thread();
  pthread_setspecific(exit_key, done);
  return NULL;
}

/* As Guile does. */
CASE(thread_unregisters_in_a_key_destructor) {
  GC_INIT();
  GC_allow_register_threads();
  pthread_key_create(&exit_key, work_in_destructor);
  int done = 0;
  CHECK_EQ(pthread_join(start_plain_thread(set_exit_key, &done), NULL), 0);
  join_thread(start_thread(set_exit_key, &done));
  CHECK_EQ(done, 2);
  check_collector_works();
}

static void *outlive_main(void *main_thread) {
  CHECK_EQ(pthread_join((pthread_t)main_thread, NULL), 0);
  check_collector_works();
  pass_case();
}

CASE(main_thread_may_unregister_and_exit) {
  GC_INIT();
  start_thread(outlive_main, (void *)pthread_self());
  CHECK_EQ(GC_unregister_my_thread(), GC_SUCCESS);
  pthread_exit(NULL);
}

static void *initialize_here(void *unused UNUSED) {
  GC_INIT();
  void *slots[GROUP_SIZE];
  CHECK_KEPT(hold_in(slots));
  KEEP_ALIVE(slots);
  return NULL;
}

CASE(any_thread_may_initialize) {
  CHECK_EQ(pthread_join(start_plain_thread(initialize_here, NULL), NULL), 0);
}

static struct group *inherited;

static void work_in_child(void) {
  CHECK_KEPT(inherited);
  CHECK_FREED(new_garbage_group());
  check_list(join_thread(start_thread(build_and_check_lists, (void *)1)), LIST_LENGTH);
}

CASE(child_of_fork_collects_and_starts_threads) {
  GC_INIT();
  inherited = hold_in(holders);
  CHECK_SUCCEEDS(run_in_child(work_in_child));
  CHECK_KEPT(inherited);
}

static void *fork_repeatedly(void *unused UNUSED) {
  for (int i = 0; i < 8; i++)
    CHECK_SUCCEEDS(run_in_child(work_in_child));
  return NULL;
}

CASE(fork_while_another_thread_collects) {
  GC_set_handle_fork(1);
  GC_INIT();
  inherited = hold_in(holders);
  pthread_t collector = start_thread(collect_until_stopped, NULL);
  fork_repeatedly(NULL);
  join_thread(start_thread(fork_repeatedly, NULL));
  stop_collector(collector);
}

static void check_other_stack_is_gone(void) {
  CHECK_FREED(stack_group);
}

CASE(child_of_fork_forgets_the_other_threads) {
  GC_INIT();
  pthread_t thread = start_paused_thread(pause_holding_group, NULL);
  CHECK_SUCCEEDS(run_in_child(check_other_stack_is_gone));
  CHECK_KEPT(stack_group);
  finish_thread(thread);
}

static void check_forks_with_manual_calls(int mode) {
  GC_set_handle_fork(mode);
  GC_INIT();
  inherited = hold_in(holders);
  pthread_t collector = start_thread(collect_until_stopped, NULL);
  for (int i = 0; i < 8; i++) {
    GC_atfork_prepare();
    pid_t child = fork();
    if (child == 0) {
      GC_atfork_child();
      GC_start_mark_threads();
      work_in_child();
      _exit(0);
    }
    GC_atfork_parent();
    CHECK_EQ(wait_for_child(child), 0);
  }
  stop_collector(collector);
}

CASE(fork_can_be_handled_by_hand) {
  check_forks_with_manual_calls(-1);
}

CASE(manual_fork_calls_are_harmless_beside_the_handlers) {
  check_forks_with_manual_calls(1);
}
