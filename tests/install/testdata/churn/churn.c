#include "churn.h"

#define GC_THREADS
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <tansu.h>

enum { THREADS = 3, ROUNDS = 200, LENGTH = 5000, MAX_CALLS = 16 };

struct node {
  struct node *next;
  long value;
};

/* A list for each call that only static data points to. */
static struct node *volatile static_lists[MAX_CALLS];
static _Atomic int calls;

static void require(int condition, const char *complaint) {
  if (!condition) {
    fprintf(stderr, "churn: %s\n", complaint);
    exit(1);
  }
}

static struct node *make_list(long seed) {
  struct node *list = NULL;
  for (long i = LENGTH - 1; i >= 0; i--) {
    struct node *node = GC_NEW(struct node);
    require(node != NULL, "out of memory");
    *node = (struct node){list, seed + i};
    list = node;
  }
  return list;
}

static void check_list(const struct node *list, long seed) {
  for (long i = 0; i < LENGTH; i++, list = list->next)
    require(list != NULL && list->value == seed + i, "a live list was overwritten");
}

static void *work(void *seed) {
  struct node *kept = make_list((long)seed);
  for (long round = 0; round < ROUNDS; round++) {
    check_list(make_list(-round), -round);
    if (round % 20 == 0)
      GC_gcollect();
  }
  return kept;
}

/* On a thread that ends, so that no stack keeps a copy of the pointer. */
static void *fill_static_list(void *call) {
  static_lists[(long)call] = make_list(7);
  return NULL;
}

void churn(void) {
  GC_INIT();
  GC_word collections = GC_get_gc_no();
  long call = calls++;
  require(call < MAX_CALLS, "too many calls");

  pthread_t threads[THREADS];
  require(pthread_create(&threads[0], NULL, fill_static_list, (void *)call) == 0, "no thread");
  pthread_join(threads[0], NULL);

  for (long i = 0; i < THREADS; i++)
    require(pthread_create(&threads[i], NULL, work, (void *)(i + 100)) == 0, "no thread");
  check_list(work((void *)99), 99);
  for (long i = 0; i < THREADS; i++) {
    void *kept;
    pthread_join(threads[i], &kept);
    check_list(kept, i + 100);
  }

  check_list(static_lists[call], 7);
  require(GC_get_gc_no() >= collections + ROUNDS / 20, "too few collections ran");
  require(GC_get_heap_size() < GC_get_total_bytes() / 2, "memory was not reused");
}

void report_success(void) {
  printf("collected on tansu %s\n", tansu_version());
  fflush(stdout);
}
