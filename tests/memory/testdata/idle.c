/* A program that stops allocating shrinks, and notices nothing. */
#include "memory.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* The wait is long enough for a loaded machine, and LATE only tells a wait that began again from one that did not. */
enum { PEAK = 96 * MIB, LITTLE = 32 * MIB, WAIT_MS = 12000, LATE_MS = 2500, LONG_WAIT_S = WAIT_MS / 1000 };

static void fill_and_drop(void) {
  build_chains(PEAK);
  drop_chains_from(2);
}

static NOINLINE void wait_on_time(void (*wait)(void)) {
  /* One object is held only in a register that the callee must save. */
  register struct link *held __asm__("r15") = chains[1];
  chains[1] = NULL;
  long began = now_ms();
  __asm__ volatile("" : "+r"(held) : : "memory");
  errno = EDOM;
  wait();
  CHECK_EQ(errno, EDOM);
  __asm__ volatile("" : "+r"(held) : : "memory");
  chains[1] = held;
  CHECK_GE(now_ms() - began, WAIT_MS - 1);
  CHECK_LT(now_ms() - began, WAIT_MS + LATE_MS);
}

static void check_shrinks_during(void (*wait)(void)) {
  fill_and_drop();
  wait_on_time(wait);
  CHECK_LT(resident_bytes(), LITTLE);
  make_garbage(8 * MIB, sizeof(struct link));
  check_chains(2 * MIB, 1);
}

static void in_poll(void) {
  CHECK_EQ(poll(NULL, 0, WAIT_MS), 0);
}

static void in_raw_poll(void) {
  CHECK_EQ(syscall(SYS_poll, NULL, 0, WAIT_MS), 0);
}

static void in_sleep(void) {
  CHECK_EQ(nanosleep(&(struct timespec){LONG_WAIT_S, 0}, NULL), 0);
}

static void in_select(void) {
  CHECK_EQ(select(0, NULL, NULL, NULL, &(struct timeval){LONG_WAIT_S, 0}), 0);
}

static void in_epoll(void) {
  struct epoll_event event;
  CHECK_EQ(epoll_wait(epoll_create1(0), &event, 1, WAIT_MS), 0);
}

static void in_short_epolls(void) {
  struct epoll_event event;
  int epoll = epoll_create1(0);
  for (long began = now_ms(), last = began; last - began < WAIT_MS; last = now_ms()) {
    CHECK_EQ(epoll_wait(epoll, &event, 1, 250), 0);
    CHECK_GE(now_ms() - last, 250);
  }
}

static void in_semaphore(void) {
  sem_t never;
  struct timespec deadline;
  sem_init(&never, 0, 0);
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += LONG_WAIT_S;
  CHECK(sem_timedwait(&never, &deadline) == -1 && errno == ETIMEDOUT);
  errno = EDOM;
}

static void in_read(void) {
  char text[8];
  CHECK_EQ(read(fileno(popen("sleep 12; echo hello", "r")), text, sizeof text), 6);
  errno = EDOM;
}

CASE(poll) { check_shrinks_during(in_poll); }
CASE(poll_by_a_raw_call) { check_shrinks_during(in_raw_poll); }
CASE(nanosleep) { check_shrinks_during(in_sleep); }
CASE(select) { check_shrinks_during(in_select); }
CASE(timed_epoll) { check_shrinks_during(in_epoll); }
CASE(event_loop_with_a_timer) { check_shrinks_during(in_short_epolls); }
CASE(timed_semaphore) { check_shrinks_during(in_semaphore); }
CASE(read) { check_shrinks_during(in_read); }

CASE(without_tracking) {
  setenv("TANSU_TRACKING", "off", 1);
  check_shrinks_during(in_poll);
}

CASE(in_verify_mode) {
  setenv("TANSU_VERIFY", "1", 1);
  check_shrinks_during(in_poll);
}

CASE(on_a_small_signal_stack) {
  enum { SIZE = 16 * KIB };
  char *guarded = map_memory(SIZE + 4096);
  CHECK_EQ(mprotect(guarded, 4096, PROT_NONE), 0);
  CHECK_EQ(sigaltstack(&(stack_t){.ss_sp = guarded + 4096, .ss_size = SIZE}, NULL), 0);
  check_shrinks_during(in_poll);
}

static void *poll_on_a_thread(void *unused UNUSED) {
  in_poll();
  return NULL;
}

static void in_join(void) {
  join_thread(start_thread(poll_on_a_thread, NULL));
  errno = EDOM;
}

CASE(with_several_threads) { check_shrinks_during(in_join); }

static void shrink_in_poll(void) {
  check_shrinks_during(in_poll);
}

CASE(in_a_forked_child) {
  build_chains(PEAK);
  CHECK_SUCCEEDS(run_in_child(shrink_in_poll));
}

CASE(then_costs_nothing) {
  fill_and_drop();
  in_poll();
  for (int tries = 0; tries < 100 && thread_count() > 1; tries++)
    poll(NULL, 0, 100);
  CHECK_EQ(thread_count(), 1);
  CHECK_LT(resident_bytes(), LITTLE);
}

static __thread bool on_the_programs_thread;
static int starts, pushes, strays, deaths;
static void **outside;

static void note_start(void) {
  strays += !on_the_programs_thread || starts++ != pushes;
}

static void push_outside(void) {
  strays += !on_the_programs_thread || starts != ++pushes;
  GC_push_all_eager(outside, outside + 1);
}

static void note_death(void *object UNUSED, void *data UNUSED) {
  deaths++;
}

static struct link *last_link(struct link *link) {
  while (link->next != NULL)
    link = link->next;
  return link;
}

/* As in Crystal and Guile. */
CASE(hooks_run_on_the_programs_thread_and_finalizers_wait) {
  on_the_programs_thread = true;
  outside = calloc(1, sizeof *outside);
  GC_set_start_callback(note_start);
  GC_set_push_other_roots(push_outside);
  build_chains(PEAK);
  for (int i = 2; i < 50; i++)
    GC_register_finalizer(last_link(chains[i]), note_death, NULL, NULL, NULL);
  *outside = chains[0];
  drop_chains_from(0);
  int before = pushes;
  in_poll();
  CHECK_LT(resident_bytes(), LITTLE);
  CHECK(pushes > before && strays == 0 && deaths == 0);
  make_garbage(8 * MIB, sizeof(struct link));
  CHECK_GT(deaths, 40);
  chains[0] = *outside;
  check_chain(0, 1);
}

static void check_only_free_memory_goes_back_during(void (*wait)(void)) {
  fill_and_drop();
  GC_gcollect();
  GC_word collections = GC_get_gc_no();
  CHECK_GT(resident_bytes(), PEAK);
  wait_on_time(wait);
  CHECK_LT(resident_bytes(), LITTLE);
  CHECK_EQ(GC_get_gc_no(), collections);
}

static void in_masked_ppoll(void) {
  sigset_t none;
  sigemptyset(&none);
  CHECK_EQ(ppoll(NULL, 0, &(struct timespec){LONG_WAIT_S, 0}, &none), 0);
}

static void in_read_with_a_timeout(void) {
  int ends[2];
  char byte;
  CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  CHECK_EQ(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){LONG_WAIT_S, 0}, sizeof(struct timeval)), 0);
  CHECK(read(ends[0], &byte, 1) == -1 && errno == EAGAIN);
  errno = EDOM;
}

static void in_poll_while_disabled(void) {
  GC_disable();
  in_poll();
}

CASE(masked_wait_is_not_disturbed) { check_only_free_memory_goes_back_during(in_masked_ppoll); }
CASE(socket_timeout_is_not_disturbed) { check_only_free_memory_goes_back_during(in_read_with_a_timeout); }
CASE(disabled_collection_stays_disabled) { check_only_free_memory_goes_back_during(in_poll_while_disabled); }

static void ignore_signal(int number UNUSED) {}

CASE(the_programs_own_signal_still_ends_the_wait) {
  fill_and_drop();
  CHECK_EQ(sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL), 0);
  alarm(LONG_WAIT_S);
  CHECK(poll(NULL, 0, -1) == -1 && errno == EINTR);
  CHECK_LT(resident_bytes(), LITTLE);
}

CASE(one_marker_means_no_thread_at_all) {
  setenv("GC_MARKERS", "1", 1);
  build_chains(PEAK);
  CHECK_EQ(thread_count(), 1);
}

static void exit_the_main_thread(void) {
  fill_and_drop();
  alarm(4);
  pthread_exit(NULL);
}

CASE(watcher_does_not_keep_the_process_alive) {
  CHECK_SUCCEEDS(run_in_child(exit_the_main_thread));
}
