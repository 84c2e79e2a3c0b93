/* Each sort of root holds one object, whose size tells which. Usage: roots SNAPSHOT */
#include <gc.h>
#include <pthread.h>
#include <stdlib.h>
#include <tansu.h>

#define KEEP __attribute__((noipa))
#define OF_SIZE(kb) GC_MALLOC_ATOMIC((kb) * 1024 - 64)

static struct {
  void *first, *second;
} volatile pair;
static volatile long hash;
static __thread void *volatile mine;
static pthread_barrier_t ready, done;

/* Leaves return addresses where the next function's frame will be. */
KEEP static int descend(int depth) { return depth == 0 ? rand() : descend(depth - 1) ^ rand(); }

KEEP static void wait_for_snapshot(void) {
  void *volatile unwritten[256];
  unwritten[255] = OF_SIZE(400);
  pthread_barrier_wait(&ready);
  pthread_barrier_wait(&done);
  (void)unwritten[255];
}

KEEP static void *work(void *unused) {
  void *volatile outer = OF_SIZE(500);
  pthread_setname_np(pthread_self(), "worker\033[2J");
  mine = OF_SIZE(600);
  descend(100);
  wait_for_snapshot();
  return outer ? unused : NULL;
}

KEEP static void fill_roots(void) {
  void **range = calloc(4, sizeof *range);
  pair.first = OF_SIZE(400);
  pair.second = OF_SIZE(400);
  hash = (long)OF_SIZE(700);
  GC_add_roots(range, range + 4);
  range[1] = OF_SIZE(300);
  *(void *volatile *)GC_MALLOC_UNCOLLECTABLE(8) = OF_SIZE(200);
}

int main(int count, char **arguments) {
  void *volatile local;
  pthread_t worker;
  GC_INIT();
  local = OF_SIZE(100);
  fill_roots();
  pthread_barrier_init(&ready, NULL, 2);
  pthread_barrier_init(&done, NULL, 2);
  pthread_create(&worker, NULL, work, NULL);
  pthread_barrier_wait(&ready);
  int failure = tansu_snapshot(arguments[count - 1]);
  pthread_barrier_wait(&done);
  pthread_join(worker, NULL);
  return failure || !local;
}
