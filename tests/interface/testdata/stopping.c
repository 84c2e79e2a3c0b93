/* Stopping threads: signals, blocking calls, suspension, and the allocation lock. */
#include "support/support.h"

#include <sys/syscall.h>

/* By the system call, because Tansu wraps the C library's ways of blocking signals. */
static void set_signal_mask(const sigset_t *mask, sigset_t *before) {
  CHECK_EQ(syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, before, _NSIG / 8), 0);
}

static atomic_ulong progress;
static atomic_bool finished;

static void *make_progress(void *unused UNUSED) {
  void *slots[GROUP_SIZE];
  stack_group = hold_in(slots);
  sem_post(&paused);
  while (!finished) {
    progress++;
    sched_yield();
  }
  KEEP_ALIVE(slots);
  return NULL;
}

static void check_no_progress(void) {
  unsigned long before = progress;
  usleep(20000);
  CHECK_EQ(progress, before);
}

static void await_progress(void) {
  for (unsigned long before = progress; progress == before;)
    usleep(100);
}

static void finish(pthread_t thread) {
  finished = true;
  join_thread(thread);
}

CASE(world_can_be_stopped_from_outside) {
  GC_INIT();
  pthread_t thread = start_paused_thread(make_progress, NULL);
  for (int i = 0; i < 3; i++) {
    GC_stop_world_external();
    check_no_progress();
    GC_start_world_external();
    await_progress();
  }
  CHECK_KEPT(stack_group);
  finish(thread);
}

CASE(suspended_thread_stays_still_through_collections) {
  GC_INIT();
  pthread_t thread = start_paused_thread(make_progress, NULL);
  CHECK(!GC_is_thread_suspended(thread));
  GC_suspend_thread(thread);
  GC_suspend_thread(thread);
  CHECK(GC_is_thread_suspended(thread));
  unsigned long before = progress;
  CHECK_KEPT(stack_group);
  check_no_progress();
  CHECK_EQ(progress, before);
  GC_resume_thread(thread);
  CHECK(!GC_is_thread_suspended(thread));
  await_progress();
  GC_resume_thread(thread);
  CHECK_KEPT(stack_group);
  finish(thread);
}

static void *allocate_and_progress(void *unused UNUSED) {
  while (!finished) {
    check_list(new_list(100), 100);
    progress++;
  }
  return NULL;
}

CASE(allocating_thread_is_never_suspended_with_the_lock) {
  GC_INIT();
  pthread_t thread = start_thread(allocate_and_progress, NULL);
  for (int i = 0; i < 20; i++) {
    await_progress();
    GC_suspend_thread(thread);
    check_collector_works();
    GC_resume_thread(thread);
  }
  finish(thread);
}

CASE(suspending_an_unknown_thread_does_nothing) {
  GC_INIT();
  GC_allow_register_threads();
  pthread_t thread = start_plain_thread(only_pause, NULL);
  await_pause();
  GC_suspend_thread(thread);
  CHECK(!GC_is_thread_suspended(thread));
  resume_worker();
  CHECK_EQ(pthread_join(thread, NULL), 0);
}

static void *allocate_large_then_progress(void *unused UNUSED) {
  pause_worker();
  KEEP_ALIVE(GC_malloc(8 * MIB));
  progress++;
  return NULL;
}

static void *collect_then_progress(void *unused UNUSED) {
  pause_worker();
  GC_gcollect();
  progress++;
  return NULL;
}

static void *check_worker_is_held_up(void *result) {
  unsigned long before = progress;
  resume_worker();
  check_no_progress();
  CHECK_EQ(progress, before);
  return result;
}

CASE(allocation_lock_holds_up_heap_growth) {
  GC_INIT();
  pthread_t thread = start_paused_thread(allocate_large_then_progress, NULL);
  GC_alloc_lock();
  check_worker_is_held_up(NULL);
  GC_alloc_unlock();
  join_thread(thread);
  CHECK_EQ(progress, 1);
}

CASE(call_with_alloc_lock_holds_up_collections) {
  GC_INIT();
  pthread_t thread = start_paused_thread(collect_then_progress, NULL);
  CHECK_EQ(GC_call_with_alloc_lock(check_worker_is_held_up, holders), holders);
  join_thread(thread);
  CHECK_EQ(progress, 1);
}

static void *increment_slowly(void *counter) {
  int before = *(volatile int *)counter;
  if (before % 64 == 0)
    sched_yield();
  *(volatile int *)counter = before + 1;
  return NULL;
}

static void *increment_under_lock(void *counter) {
  for (int i = 0; i < 5000; i++)
    GC_call_with_alloc_lock(increment_slowly, counter);
  return NULL;
}

CASE(allocation_lock_excludes_other_holders) {
  GC_INIT();
  int counter = 0;
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    threads[i] = start_thread(increment_under_lock, &counter);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    join_thread(threads[i]);
  CHECK_EQ(counter, 4 * 5000);
}

static void *pause_with_signals_blocked(void *result) {
  sigset_t all, before, pending;
  sigfillset(&all);
  set_signal_mask(&all, &before);
  pause_worker();
  sigpending(&pending);
  CHECK(!sigismember(&pending, GC_get_suspend_signal()));
  set_signal_mask(&before, NULL);
  return result;
}

static void *hold_group_and_block(void *blocking_function) {
  void *slots[GROUP_SIZE];
  stack_group = hold_in(slots);
  CHECK_EQ(GC_do_blocking((GC_fn_type)blocking_function, holders), holders);
  KEEP_ALIVE(slots);
  return NULL;
}

CASE(blocking_thread_is_scanned_but_not_signalled) {
  GC_INIT();
  pthread_t thread = start_paused_thread(hold_group_and_block, (void *)pause_with_signals_blocked);
  CHECK_KEPT(stack_group);
  finish_thread(thread);
}

static struct group *nested_groups[3];
static size_t depth;

static void *become_active(void *result);

static void *hold_group_while_active(void *result) {
  void *slots[GROUP_SIZE];
  nested_groups[depth++] = hold_in(slots);
  check_collector_works();
  pause_worker();
  result = GC_do_blocking(depth < COUNT_OF(nested_groups) ? become_active : only_pause, result);
  KEEP_ALIVE(slots);
  return result;
}

static void *become_active(void *result) {
  return GC_call_with_gc_active(hold_group_while_active, result);
}

CASE(active_calls_nest_in_blocking_ones) {
  GC_INIT();
  pthread_t thread = start_paused_thread(hold_group_and_block, (void *)become_active);
  for (size_t pauses = 0; pauses <= COUNT_OF(nested_groups); pauses++) {
    if (pauses > 0)
      await_pause();
    CHECK_KEPT(stack_group);
    for (size_t i = 0; i < depth; i++)
      CHECK_KEPT(nested_groups[i]);
    resume_worker();
  }
  join_thread(thread);
}

static void *work_while_active(void *result) {
  void *slots[GROUP_SIZE];
  CHECK_KEPT(hold_in(slots));
  KEEP_ALIVE(slots);
  return result;
}

static void *work_inside_blocking(void *result) {
  return GC_call_with_gc_active(work_while_active, result);
}

CASE(main_thread_blocks_and_becomes_active) {
  GC_INIT();
  CHECK_EQ(GC_call_with_gc_active(work_while_active, holders), holders);
  hold_group_and_block((void *)work_inside_blocking);
  CHECK_EQ(count_survivors(stack_group), GROUP_SIZE);
}

static void *block_then_progress(void *unused UNUSED) {
  GC_do_blocking(only_pause, NULL);
  progress++;
  return NULL;
}

CASE(blocking_thread_cannot_return_into_a_stopped_world) {
  GC_INIT();
  pthread_t thread = start_paused_thread(block_then_progress, NULL);
  GC_stop_world_external();
  check_worker_is_held_up(NULL);
  GC_start_world_external();
  join_thread(thread);
  CHECK_EQ(progress, 1);
}

static void *block_all_through_the_wrapper(void *unused UNUSED) {
  sigset_t all, now;
  sigfillset(&all);
  CHECK_EQ(GC_pthread_sigmask(SIG_SETMASK, &all, NULL), 0);
  CHECK_EQ(GC_pthread_sigmask(SIG_BLOCK, NULL, &now), 0);
  CHECK(sigismember(&now, SIGUSR1));
  CHECK(!sigismember(&now, GC_get_suspend_signal()));
  CHECK_EQ(GC_pthread_sigmask(-1, &all, NULL), EINVAL);
  return pause_holding_group(NULL);
}

CASE(sigmask_wrapper_leaves_the_suspend_signal_open) {
  GC_INIT();
  pthread_t thread = start_paused_thread(block_all_through_the_wrapper, NULL);
  CHECK_KEPT(stack_group);
  finish_thread(thread);
}

/* As the signal threads of Guile and ECL do. */
static void *block_all_but_the_suspend_signal(void *unused UNUSED) {
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, GC_get_suspend_signal());
  set_signal_mask(&others, NULL);
  return pause_holding_group(NULL);
}

static void check_reported_signal_stops_a_thread(void) {
  pthread_t thread = start_paused_thread(block_all_but_the_suspend_signal, NULL);
  CHECK_KEPT(stack_group);
  finish_thread(thread);
}

CASE(default_signals_are_those_that_clients_expect) {
  CHECK_EQ(GC_get_suspend_signal(), SIGPWR);
  CHECK_EQ(GC_get_thr_restart_signal(), SIGXCPU);
  GC_INIT();
  check_reported_signal_stops_a_thread();
}

static sighandler_t handler_of(int number) {
  struct sigaction action;
  CHECK_EQ(sigaction(number, NULL, &action), 0);
  return action.sa_handler;
}

CASE(signals_can_be_chosen_before_init_only) {
  GC_set_suspend_signal(SIGRTMIN + 5);
  GC_set_thr_restart_signal(SIGRTMIN + 6);
  GC_INIT();
  GC_set_suspend_signal(SIGUSR1);
  GC_set_thr_restart_signal(SIGUSR2);
  CHECK_EQ(GC_get_suspend_signal(), SIGRTMIN + 5);
  CHECK_EQ(GC_get_thr_restart_signal(), SIGRTMIN + 6);
  check_reported_signal_stops_a_thread();
  CHECK(handler_of(SIGPWR) == SIG_DFL);
  CHECK(handler_of(SIGXCPU) == SIG_DFL);
}

static void count_signal(int number UNUSED) {
  progress++;
}

CASE(program_keeps_its_signal_handlers) {
  const int numbers[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGABRT, SIGINT, SIGTERM,     SIGUSR1,
                         SIGUSR2, SIGCHLD, SIGPIPE, SIGPROF, SIGALRM, SIGURG, SIGRTMIN + 2};
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    signal(numbers[i], count_signal);
  GC_INIT();
  check_reported_signal_stops_a_thread();
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    CHECK(handler_of(numbers[i]) == count_signal);
    raise(numbers[i]);
    CHECK_EQ(progress, i + 1);
  }
}

static int channel[2];

static void *read_across_collections(void *unused UNUSED) {
  char byte;
  errno = EDOM;
  CHECK_EQ(read(channel[0], &byte, 1), 1);
  CHECK_EQ(errno, EDOM);
  return NULL;
}

CASE(stopping_restarts_a_read_and_keeps_errno) {
  GC_INIT();
  CHECK_EQ(pipe(channel), 0);
  pthread_t thread = start_thread(read_across_collections, NULL);
  for (int i = 0; i < 10; i++) {
    usleep(1000);
    collect();
  }
  CHECK_EQ(write(channel[1], "x", 1), 1);
  join_thread(thread);
}

static pthread_t reported_thread;
static int suspensions, resumptions;

static void note_thread_event(GC_EventType event, void *thread) {
  CHECK_EQ(thread, reported_thread);
  if (event == GC_EVENT_THREAD_SUSPENDED) {
    CHECK_EQ(suspensions++, resumptions);
  } else {
    CHECK_EQ(event, GC_EVENT_THREAD_UNSUSPENDED);
    CHECK_EQ(++resumptions, suspensions);
  }
}

CASE(thread_events_name_each_stopped_thread) {
  GC_INIT();
  reported_thread = start_paused_thread(only_pause, NULL);
  CHECK(GC_get_on_thread_event() == NULL);
  GC_set_on_thread_event(note_thread_event);
  CHECK(GC_get_on_thread_event() == note_thread_event);
  collect();
  CHECK_EQ(resumptions, 1);
  GC_stop_world_external();
  CHECK_EQ(suspensions, 2);
  GC_start_world_external();
  CHECK_EQ(resumptions, 2);
  GC_set_on_thread_event(NULL);
  collect();
  CHECK_EQ(suspensions, 2);
  finish_thread(reported_thread);
}
