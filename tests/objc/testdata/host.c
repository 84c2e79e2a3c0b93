/* A program that loads plugin.m. It is built both as C, with no collector of its own, and as Objective-C. */
#include <dlfcn.h>
#include <pthread.h>

#include "check.h"

enum { COUNT = 200, MOST = COUNT - COUNT / 16 };

static void *(*make_part)(void);
static int (*latest_is_alive)(void), (*collect_parts)(void);
static void *volatile parts[COUNT];

static void *load_and_make_parts(void) {
  void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
  if (plugin == NULL)
    FAIL("%s", dlerror());
  make_part = dlsym(plugin, "make_part");
  latest_is_alive = dlsym(plugin, "latest_is_alive");
  collect_parts = dlsym(plugin, "collect_parts");
  for (int i = 0; i < COUNT; i++)
    parts[i] = make_part();
  return plugin;
}

static void move_parts(void *volatile *to) {
  for (int i = 0; i < COUNT; i++) {
    to[i] = to == parts ? NULL : parts[i];
    parts[i] = NULL;
  }
}

CASE(objects_live_while_the_program_holds_them) {
  load_and_make_parts();
  CHECK(collect_parts() == 0 && latest_is_alive());
  move_parts(parts);
  CHECK_GE(collect_parts(), MOST);
}

CASE(finalize_is_still_there_after_dlclose) {
  CHECK_EQ(dlclose(load_and_make_parts()), 0);
  move_parts(parts);
  CHECK_GE(collect_parts(), MOST);
}

static pthread_barrier_t step;

static void *hold_parts(void *unused) {
  void *volatile taken[COUNT];
  move_parts(taken);
  pthread_barrier_wait(&step);
  pthread_barrier_wait(&step);
  KEEP_ALIVE(taken);
  return unused;
}

CASE(a_thread_of_the_program_holds_objects) {
  pthread_t thread;
  load_and_make_parts();
  pthread_barrier_init(&step, NULL, 2);
  CHECK_EQ(pthread_create(&thread, NULL, hold_parts, NULL), 0);
  pthread_barrier_wait(&step);
  CHECK_EQ(collect_parts(), 0);
  pthread_barrier_wait(&step);
  CHECK_EQ(pthread_join(thread, NULL), 0);
}
