/* Stopping the world ends, whatever the other threads are doing. */
#include "safety.h"

#include <link.h>
#include <spawn.h>
#include <sys/syscall.h>

static sigset_t all_signals(void) {
  sigset_t all;
  sigfillset(&all);
  return all;
}

static void block_by_pthread_sigmask(void) {
  sigset_t all = all_signals();
  CHECK_EQ(pthread_sigmask(SIG_BLOCK, &all, NULL), 0);
}

static void block_and_pause(void) {
  block_by_pthread_sigmask();
  hold_and_pause();
}

CASE(signals_blocked_by_pthread_sigmask) {
  while_paused(REGISTERED, block_and_pause, collect);
}

static void block_by_sigprocmask_and_pause(void) {
  sigset_t all = all_signals();
  CHECK_EQ(sigprocmask(SIG_SETMASK, &all, NULL), 0);
  hold_and_pause();
}

CASE(signals_blocked_by_sigprocmask) {
  while_paused(REGISTERED, block_by_sigprocmask_and_pause, collect);
}

CASE(signals_blocked_from_the_threads_start) {
  block_by_pthread_sigmask();
  while_paused(UNKNOWN, hold_and_pause, collect);
}

static void wait_for_any_signal(void) {
  sigset_t all = all_signals();
  int received;
  sem_post(&paused);
  CHECK_EQ(sigwait(&all, &received), 0);
  CHECK_EQ(received, SIGUSR1);
}

static void block_and_sigwait(void) {
  block_by_pthread_sigmask();
  hold_on_stack(wait_for_any_signal);
}

CASE(thread_in_sigwait) {
  GC_INIT();
  struct thread thread = start_thread(REGISTERED, block_and_sigwait);
  wait_for(&paused);
  for (int i = 0; i < 5; i++) {
    usleep(5000);
    collect();
  }
  CHECK_EQ(pthread_kill(thread.id, SIGUSR1), 0);
  join_thread(thread);
}

static pid_t unstoppable_id;

static void set_mask_by_system_call(uint64_t mask) {
  CHECK_EQ(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask), 0);
}

static void pause_unstoppable_then_stoppable(void) {
  unstoppable_id = gettid();
  set_mask_by_system_call(UINT64_MAX);
  pause_thread();
  set_mask_by_system_call(0);
  pause_thread();
}

static void hold_while_unstoppable(void) {
  hold_on_stack(pause_unstoppable_then_stoppable);
}

static void check_one_line_names_the_thread(void) {
  char id[16];
  snprintf(id, sizeof id, "%d", unstoppable_id);
  const char *text = captured_stderr();
  CHECK_CONTAINS(text, id);
  CHECK_CONTAINS(text, "tansu: ");
  if (strchr(text, '\n') != text + strlen(text) - 1)
    FAIL("stderr does not have exactly one line:\n%s", text);
}

static void grow_then_collect_again(void) {
  struct batch *garbage = place_objects(NULL);
  GC_gcollect();
  GC_gcollect();
  size_t more_than_fits = GC_get_heap_size() + 32 * MIB;
  make_garbage(more_than_fits);
  CHECK_GE(GC_get_heap_size(), more_than_fits);
  check_alive(garbage);

  sem_post(&resumed);
  wait_for(&paused);
  clear_stack();
  /* Allocation alone must bring collections back. */
  for (int i = 0; i < 1024 && count_freed(garbage->objects, BATCH) == 0; i++)
    make_garbage(MIB);
  check_freed(garbage);
  collect();
  check_one_line_names_the_thread();
}

CASE(signals_blocked_by_a_raw_system_call) {
  capture_stderr();
  while_paused(REGISTERED, hold_while_unstoppable, grow_then_collect_again);
}

/* A thread that stays in one awkward place. A collection may give up, but it must end. */

static void try_to_collect(void) {
  hold_on_stack(GC_gcollect);
}

static void (*activity)(void);

static void hold_during_activity(void) {
  hold_on_stack(activity);
}

static void check_paused_in(void (*pausing_activity)(void), void (*meanwhile)(void)) {
  activity = pausing_activity;
  while_paused(REGISTERED, hold_during_activity, meanwhile);
  collect();
}

static void fork_collecting_child(void) {
  run_in_child(try_to_collect);
}

static void pause_in_fork_handler(void) {
  CHECK_EQ(pthread_atfork(pause_thread, NULL, NULL), 0);
  fork_collecting_child();
}

CASE(thread_waits_inside_fork) {
  check_paused_in(pause_in_fork_handler, try_to_collect);
}

static bool pause_inside_loader;

/* plugin.c's constructor and destructor call this. */
void inside_loader(void) {
  if (pause_inside_loader)
    pause_thread();
}

static void pause_in_dlopen(void) {
  pause_inside_loader = true;
  load_plugin("PLUGIN");
  pause_inside_loader = false;
}

CASE(thread_waits_inside_dlopen) {
  check_paused_in(pause_in_dlopen, try_to_collect);
}

static void pause_in_dlclose(void) {
  void *library = load_plugin("PLUGIN");
  pause_inside_loader = true;
  CHECK_EQ(dlclose(library), 0);
}

CASE(thread_waits_inside_dlclose) {
  check_paused_in(pause_in_dlclose, try_to_collect);
}

static int call_once(struct dl_phdr_info *library, size_t size, void *body) {
  (void)library;
  (void)size;
  call_body(body);
  return 1;
}

static void pause_in_dl_iterate_phdr(void) {
  dl_iterate_phdr(call_once, pause_thread);
}

CASE(thread_waits_inside_dl_iterate_phdr) {
  check_paused_in(pause_in_dl_iterate_phdr, try_to_collect);
}

/* In the child the loader's lock is held for ever, by a thread that no longer exists. */
CASE(child_forked_while_a_thread_is_inside_dl_iterate_phdr) {
  check_paused_in(pause_in_dl_iterate_phdr, fork_collecting_child);
}

/* A thread that does one awkward thing over and over, while collections run. */

enum { REPEATS = 100 };

static atomic_bool done;

static void repeat_activity(void) {
  for (int i = 0; i < REPEATS; i++)
    hold_during_activity();
  done = true;
}

static void collect_until_done(void) {
  while (!done) {
    GC_gcollect();
    usleep(200);
  }
}

static void check_racing_with(void (*repeated_activity)(void)) {
  GC_INIT();
  activity = repeated_activity;
  struct thread thread = start_thread(REGISTERED, repeat_activity);
  hold_on_stack(collect_until_done);
  join_thread(thread);
  collect();
}

CASE(thread_keeps_forking) {
  check_racing_with(fork_collecting_child);
}

/* posix_spawn blocks every signal from inside libc. */
static void spawn_child(void) {
  pid_t child;
  CHECK_EQ(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ), 0);
  CHECK_EQ(wait_status_of(child), 0);
}

CASE(thread_keeps_spawning) {
  check_racing_with(spawn_child);
}

static void load_and_unload(void) {
  for (int i = 0; i < 20; i++)
    CHECK_EQ(dlclose(load_plugin("PLUGIN")), 0);
}

CASE(thread_keeps_loading_and_unloading) {
  check_racing_with(load_and_unload);
}

static void make_some_garbage(void) {
  make_garbage(256 * KIB);
}

static void allocate_in_dl_iterate_phdr(void) {
  dl_iterate_phdr(call_once, make_some_garbage);
}

CASE(thread_keeps_allocating_inside_dl_iterate_phdr) {
  check_racing_with(allocate_in_dl_iterate_phdr);
}

static void allocate_and_exit(void) {
  make_garbage(4 * KIB);
  pthread_exit(NULL);
}

static void start_exiting_threads(void) {
  join_thread(start_thread(REGISTERED, allocate_and_exit));
  join_thread(start_thread(UNKNOWN, allocate_and_exit));
}

CASE(threads_keep_exiting) {
  check_racing_with(start_exiting_threads);
}

static void allocate_and_sleep(void) {
  for (;;) {
    make_garbage(4 * KIB);
    usleep(100);
  }
}

static void start_and_cancel_threads(void) {
  struct thread threads[] = {start_thread(REGISTERED, allocate_and_sleep), start_thread(UNKNOWN, allocate_and_sleep)};
  usleep(500);
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    CHECK_EQ(pthread_cancel(threads[i].id), 0);
    CHECK(join_thread(threads[i]) == PTHREAD_CANCELED);
  }
}

CASE(threads_keep_being_cancelled) {
  check_racing_with(start_and_cancel_threads);
}

static void collect_with_cancellation_pending(void) {
  CHECK_EQ(pthread_cancel(pthread_self()), 0);
  hold_and_collect();
  done = true;
  pthread_testcancel();
}

CASE(collecting_thread_has_a_cancellation_pending) {
  GC_INIT();
  CHECK(join_thread(start_thread(REGISTERED, collect_with_cancellation_pending)) == PTHREAD_CANCELED);
  CHECK(done);
  collect();
}

static void register_and_forget(void) {
  struct GC_stack_base base;
  CHECK_EQ(GC_get_stack_base(&base), GC_SUCCESS);
  CHECK_EQ(GC_register_my_thread(&base), GC_SUCCESS);
}

CASE(thread_exits_without_unregistering) {
  GC_INIT();
  GC_allow_register_threads();
  run_thread(UNKNOWN, register_and_forget);
  hold_and_collect();
}

static pthread_t main_thread;

static void outlive_main_thread(void) {
  CHECK_EQ(pthread_join(main_thread, NULL), 0);
  hold_and_collect();
  pass_case();
}

CASE(main_thread_has_exited) {
  GC_INIT();
  main_thread = pthread_self();
  start_thread(REGISTERED, outlive_main_thread);
  pthread_exit(NULL);
}

static void exit_during_collections(void) {
  start_thread(REGISTERED, collect_until_done);
  make_garbage(MIB);
  exit(0);
}

CASE(process_exits_during_a_collection) {
  GC_INIT();
  for (int i = 0; i < 20; i++)
    run_in_child(exit_during_collections);
}
