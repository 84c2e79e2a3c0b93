/* A C program that knows nothing of the collector, and loads plugin.pas. */
#include "check.h"

#include <dlfcn.h>
#include <pthread.h>

enum { THREADS = 4 };

static void *plugin;

static void *load(void *unused) {
  plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
  if (!plugin)
    FAIL("%s", dlerror());
  return unused;
}

static int call(const char *name) { return ((int (*)(void))dlsym(plugin, name))(); }

static void *remember_and_collect(void *unused) {
  for (int round = 0; round < 50; round++) {
    CHECK(call("Remember"));
    clear_stack();
    call("GC_gcollect");
  }
  return unused;
}

static void use_from_threads(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    CHECK_EQ(pthread_create(&threads[i], NULL, remember_and_collect, NULL), 0);
  remember_and_collect(NULL);
  CHECK_EQ(dlclose(plugin), 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  CHECK_GT(call("DestroyedInLibrary"), THREADS * 50);
}

CASE(own_threads) {
  load(NULL);
  use_from_threads();
}

CASE(loaded_by_a_thread_that_has_ended) {
  pthread_t loader;
  CHECK_EQ(pthread_create(&loader, NULL, load, NULL), 0);
  pthread_join(loader, NULL);
  use_from_threads();
}
