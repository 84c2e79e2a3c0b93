/* System calls that must not notice a snapshot. Each is made by the first thread, which is the one
   that forks, and by a second, which is only stopped. */
#include "subject.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>

static void (*the_wait)(void);
static pthread_t waiters[2];
static int pair[2];

static void *wait_too(void *unused) {
  the_wait();
  return unused;
}

static void *wake_both(void *unused) {
  await_end();
  close(pair[1]);
  for (size_t i = 0; i < COUNT_OF(waiters); i++)
    pthread_kill(waiters[i], SIGUSR1);
  return unused;
}

static __thread volatile sig_atomic_t signals_taken;
static void count_signal(int signal UNUSED) { signals_taken++; }

/* At the end pair[0] becomes readable, and SIGUSR1, which is blocked, arrives. */
static void wait_in_two_threads(void (*wait)(void)) {
  fill_cache(10000);
  CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
  handle(SIGUSR1, count_signal);
  block(SIGUSR1);
  the_wait = wait;
  waiters[0] = pthread_self();
  waiters[1] = start_thread(wait_too);
  pthread_t waker = start_thread(wake_both);
  say_ready();
  wait();
  pthread_join(waker, NULL);
  pthread_join(waiters[1], NULL);
}

#define WAIT(name)                                  \
  static void wait_##name(void);                    \
  CASE(name) { wait_in_two_threads(wait_##name); }  \
  static void wait_##name(void)

static int watch(int descriptor) {
  int epoll = epoll_create1(0);
  CHECK_EQ(epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN}), 0);
  return epoll;
}

WAIT(epoll_wait) {
  struct epoll_event event;
  CHECK_EQ(epoll_wait(watch(pair[0]), &event, 1, -1), 1);
}

WAIT(sigwaitinfo) {
  sigset_t set = only(SIGUSR1);
  CHECK_EQ(sigwaitinfo(&set, NULL), SIGUSR1);
}

WAIT(socket_with_timeout) {
  char byte;
  CHECK_EQ(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 100}, sizeof(struct timeval)), 0);
  CHECK_EQ(recv(pair[0], &byte, 1, 0), 0);
}

/* A wait with a mask of its own ends by the signal, and leaves the thread's mask as it was. */
static void check_woken_by_signal(int result) {
  CHECK(result == -1 && errno == EINTR);
  CHECK_EQ(signals_taken, 1);
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  CHECK(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2));
}

WAIT(sigsuspend) {
  sigset_t mask = only(SIGUSR2);
  check_woken_by_signal(sigsuspend(&mask));
}

WAIT(ppoll_with_mask) {
  sigset_t mask = only(SIGUSR2);
  check_woken_by_signal(ppoll(NULL, 0, NULL, &mask));
}

WAIT(epoll_pwait_with_mask) {
  sigset_t mask = only(SIGUSR2);
  struct epoll_event event;
  check_woken_by_signal(epoll_pwait(epoll_create1(0), &event, 1, -1, &mask));
}

/* The snapshots of these come after half of the time, so a wait that started again would be late by that much. */
enum { timeout_seconds = 4 };
static const struct timespec timeout = {.tv_sec = timeout_seconds};

#define TIMED_WAIT(name, timed_out)                                \
  WAIT(timed_##name) {                                             \
    long began = microseconds();                                   \
    CHECK(timed_out);                                              \
    CHECK_GE(microseconds() - began, timeout_seconds * 1000000L);  \
    CHECK_LT(microseconds() - began, timeout_seconds * 1450000L);  \
  }

static int wait_for_no_signal(void) {
  sigset_t set = only(SIGUSR2);
  return sigtimedwait(&set, NULL, &timeout);
}

static int wait_for_no_post(void) {
  sem_t semaphore;
  struct timespec deadline;
  sem_init(&semaphore, 0, 0);
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += timeout_seconds;
  return sem_clockwait(&semaphore, CLOCK_MONOTONIC, &deadline);
}

static int wait_for_no_operation(void) {
  int semaphore = semget(IPC_PRIVATE, 1, 0600);
  int result = semtimedop(semaphore, &(struct sembuf){.sem_op = -1}, 1, &timeout);
  semctl(semaphore, 0, IPC_RMID);
  return result;
}

TIMED_WAIT(nanosleep, nanosleep(&timeout, NULL) == 0)
TIMED_WAIT(poll, poll(NULL, 0, timeout_seconds * 1000) == 0)
TIMED_WAIT(select, select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = timeout_seconds}) == 0)
TIMED_WAIT(epoll_wait, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, timeout_seconds * 1000) == 0)
TIMED_WAIT(sigtimedwait, wait_for_no_signal() == -1 && errno == EAGAIN)
TIMED_WAIT(sem_clockwait, wait_for_no_post() == -1 && errno == ETIMEDOUT)
TIMED_WAIT(semtimedop, wait_for_no_operation() == -1 && errno == EAGAIN)
