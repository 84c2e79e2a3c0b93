/* Pointers that only a thread-local variable, a key, a root range or a library holds. */
#include "torture.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

/* glibc keeps the values of keys beyond the first 32 in memory from malloc. */
static pthread_key_t keys[80];

static __thread void *volatile thread_local_place;

static void hold_in(struct worker *worker, void *volatile *place, const char *holder) {
  struct parcel parcel;
  pack(&worker->random, &parcel, place);
  await_collection(worker);
  unpack(&parcel, *place, holder);
  *place = NULL;
}

void hold_in_thread_local(struct worker *worker) {
  hold_in(worker, &thread_local_place, "a thread-local variable");
}

void prepare_keys(void) {
  for (size_t i = 0; i < COUNT_OF(keys); i++)
    REQUIRE(pthread_key_create(&keys[i], NULL) == 0);
}

static NOINLINE void move_to_key(pthread_key_t key, void *volatile *place) {
  REQUIRE(pthread_setspecific(key, *place) == 0);
  *place = NULL;
}

void hold_in_key(struct worker *worker) {
  pthread_key_t key = keys[below(&worker->random, COUNT_OF(keys))];
  struct parcel parcel;
  void *volatile tree;
  pack(&worker->random, &parcel, &tree);
  move_to_key(key, &tree);
  wipe_dead_stack();
  await_collection(worker);
  unpack(&parcel, pthread_getspecific(key), key < 32 ? "one of the first 32 keys" : "a key beyond the first 32");
  REQUIRE(pthread_setspecific(key, NULL) == 0);
}

void hold_in_root_range(struct worker *worker) {
  size_t words = 1 + below(&worker->random, 64);
  void **range = calloc(words, sizeof *range);
  REQUIRE(range != NULL);
  GC_add_roots(range, range + words);
  hold_in(worker, &range[one_in(&worker->random, 2) ? 0 : words - 1], "an added root range");
  GC_remove_roots(range, range + words);
  free(range);
}

void hold_in_library(struct worker *worker) {
  void *library = dlopen(plan.library, RTLD_NOW);
  if (library == NULL)
    fail("%s", dlerror());
  bool thread_local = plan.has[THREAD_LOCALS] && one_in(&worker->random, 2);
  void **places = dlsym(library, thread_local ? "thread_local_places" : "static_places");
  REQUIRE(places != NULL);
  hold_in(worker, &places[worker->lane], thread_local ? "a library's thread-local variable" : "a library's data");
  if (plan.has[UNLOADING])
    REQUIRE(dlclose(library) == 0);
}
