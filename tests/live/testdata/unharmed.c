/* Programs that check that their snapshots left no mark. */
#include "subject.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

static bool has_ended(void) {
  return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 1;
}

static void check_no_child_was_seen(void) {
  block(SIGCHLD);
  stand_by();
  sigset_t pending;
  sigpending(&pending);
  CHECK(!sigismember(&pending, SIGCHLD));
  CHECK(waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
}

CASE(one_thread_in_read) { check_no_child_was_seen(); }

CASE(adopts_orphans) {
  CHECK_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  check_no_child_was_seen();
}

CASE(pending_signal) {
  block(SIGUSR1);
  raise(SIGUSR1);
  stand_by();
  sigset_t set = only(SIGUSR1);
  CHECK_EQ(sigtimedwait(&set, NULL, &(struct timespec){0}), SIGUSR1);
}

static atomic_long signals_taken;
static void count_signal(int signal UNUSED) { signals_taken++; }

static void *nap(void *unused) {
  while (!has_ended())
    usleep(100);
  return unused;
}

/* Real-time signals queue, so each must arrive once. */
CASE(signal_storm) {
  long sent = 0;
  int total[2];
  pid_t parent = getpid();
  handle(SIGRTMIN + 8, count_signal);
  CHECK_EQ(pipe(total), 0);
  if (fork() == 0) {
    while (!has_ended()) {
      for (int i = 0; i < 4; i++)
        sent += sigqueue(parent, SIGRTMIN + 8, (union sigval){0}) == 0;
      usleep(1);
    }
    _exit(write(total[1], &sent, sizeof sent) != sizeof sent);
  }
  fill_cache(10000);
  pthread_t other = start_thread(nap);
  say_ready();
  nap(NULL);
  pthread_join(other, NULL);
  CHECK_EQ(TEMP_FAILURE_RETRY(read(total[0], &sent, sizeof sent)), sizeof sent);
  CHECK_GT(sent, 0);
  CHECK_EQ(signals_taken, sent);
}

static void *wait_for_input(void *unused) {
  struct epoll_event event = {.events = EPOLLIN};
  int epoll = epoll_create1(0);
  CHECK_EQ(epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event), 0);
  CHECK_EQ(epoll_wait(epoll, &event, 1, -1), 1);
  return unused;
}

/* The kernel drops these at once, unless the process is traced. */
CASE(storm_of_ignored_signals) {
  pid_t parent = getpid();
  int cue[2];
  CHECK_EQ(pipe(cue), 0);
  if (fork() == 0) {
    CHECK_EQ(read(cue[0], &(char){0}, 1), 1);
    while (!has_ended()) {
      kill(parent, SIGWINCH);
      usleep(1);
    }
    _exit(0);
  }
  fill_cache(10000);
  pthread_t other = start_thread(wait_for_input); /* which blocks signals for a moment */
  CHECK_EQ(write(cue[1], "", 1), 1);
  say_ready();
  wait_for_input(NULL);
  pthread_join(other, NULL);
}

/* The reader takes a little now and then, so that each snapshot finds more of it written. */
CASE(long_write) {
  static uint32_t numbers[MIB];
  int ends[2], status;
  CHECK_EQ(pipe(ends), 0);
  if (fork() == 0) {
    FILE *input = fdopen(ends[0], "r");
    for (uint32_t i = 0, number; i < COUNT_OF(numbers); i++) {
      if (i % 1024 == 0)
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 20);
      CHECK(fread(&number, sizeof number, 1, input) == 1 && number == i);
    }
    _exit(0);
  }
  fill_cache(10000);
  for (uint32_t i = 0; i < COUNT_OF(numbers); i++)
    numbers[i] = i;
  say_ready();
  CHECK_EQ(write(ends[1], numbers, sizeof numbers), sizeof numbers);
  CHECK(wait(&status) > 0 && status == 0);
  await_end();
}

/* The two sums stay in integer and vector registers. */
CASE(computes) {
  fill_cache(10000);
  say_ready();
  while (!has_ended()) {
    long whole = 0;
    double real = 0;
    for (long i = 0; i < 3000000; i++) {
      whole += i;
      real += (double)i;
      __asm__ volatile("" : "+r"(whole), "+x"(real));
    }
    CHECK_EQ(whole, 3000000L * 2999999 / 2);
    CHECK_EQ(real, whole);
  }
}

static void *build_a_list(void *unused) {
  struct node *list = NULL;
  long length = 0;
  for (int i = 0; i < 5000; i++) {
    struct node *node = GC_malloc(sizeof *node);
    node->next = list;
    list = node;
  }
  for (; list != NULL; list = list->next)
    length++;
  CHECK_EQ(length, 5000);
  return unused;
}

CASE(threads_come_and_go_and_allocate) {
  fill_cache(10000);
  say_ready();
  while (!has_ended()) {
    pthread_t first = start_thread(build_a_list), second = start_thread(build_a_list);
    build_a_list(NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
  }
}

static void *finish_alone(void *unused UNUSED) {
  usleep(50000);
  stand_by();
  pass_case();
}

CASE(first_thread_has_exited) {
  GC_INIT();
  start_thread(finish_alone);
  pthread_exit(NULL);
}
