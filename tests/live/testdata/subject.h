/* A subject says "ready", has its snapshots taken, and is told so by the end of its standard input. */
#include "check.h"

#include <errno.h>
#include <gc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

struct node {
  struct node *next;
};

struct node *forgotten_cache;

static UNUSED void fill_cache(long count) {
  GC_INIT();
  while (count-- > 0) {
    struct node *node = GC_malloc(sizeof *node);
    node->next = forgotten_cache;
    forgotten_cache = node;
  }
}

static UNUSED void say_ready(void) {
  CHECK_EQ(write(STDOUT_FILENO, "ready\n", 6), 6);
}

static UNUSED void await_end(void) {
  char byte;
  CHECK_EQ(read(STDIN_FILENO, &byte, 1), 0);
}

static UNUSED void stand_by(void) {
  fill_cache(10000);
  say_ready();
  await_end();
}

static UNUSED pthread_t start_thread(void *(*function)(void *)) {
  pthread_t thread;
  CHECK_EQ(pthread_create(&thread, NULL, function, NULL), 0);
  return thread;
}

static UNUSED void handle(int signal, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler}; /* no SA_RESTART, so that a stray one shows */
  CHECK_EQ(sigaction(signal, &action, NULL), 0);
}

static UNUSED sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

static UNUSED void block(int signal) {
  sigset_t set = only(signal);
  CHECK_EQ(pthread_sigmask(SIG_BLOCK, &set, NULL), 0);
}

static UNUSED long microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
