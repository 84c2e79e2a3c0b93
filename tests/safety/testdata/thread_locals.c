/* Thread-local variables and the values of keys are roots until their thread exits. */
#include "safety.h"

static __thread void *volatile places[BATCH];
static void *volatile *(*library_places)(void);
static pthread_key_t keys[32 + BATCH];
static struct batch *batch;

static void *load(const char *variable) {
  collect();
  void *library = load_plugin(variable);
  library_places = dlsym(library, "thread_local_places");
  CHECK(library_places != NULL);
  return library;
}

static void fill_variable(void) {
  batch = place_objects(places);
}

static void fill_library_variable(void) {
  batch = place_objects(library_places());
}

/* glibc keeps the first 32 values in the thread's descriptor, and the rest in memory from malloc. */
static NOINLINE void set_keys(void) {
  batch = zeroed_memory(sizeof *batch);
  for (size_t i = 0; i < BATCH; i++)
    CHECK_EQ(pthread_setspecific(keys[32 + i], watch(&batch->objects[i], new_object())), 0);
}

static void fill_late_keys(void) {
  for (size_t i = 0; i < COUNT_OF(keys); i++)
    CHECK_EQ(pthread_key_create(&keys[i], NULL), 0);
  set_keys();
  clear_stack();
}

static NOINLINE void set_first_key(void (*destructor)(void *)) {
  CHECK_EQ(pthread_key_create(&keys[0], destructor), 0);
  CHECK_LT(keys[0], 32);
  void **holder = GC_malloc(BATCH * sizeof *holder);
  batch = place_objects(holder);
  CHECK_EQ(pthread_setspecific(keys[0], holder), 0);
}

static void fill_first_key(void) {
  set_first_key(NULL);
  clear_stack();
}

static void (*fill)(void);

static void fill_and_pause(void) {
  fill();
  pause_thread();
  check_alive(batch);
}

static void check_on_main_thread(void (*filler)(void)) {
  filler();
  collect();
  check_alive(batch);
}

static void check_on_other_thread(void (*filler)(void)) {
  fill = filler;
  while_paused(REGISTERED, fill_and_pause, collect);
}

static void check_released_at_exit(void (*filler)(void)) {
  run_thread(REGISTERED, filler);
  collect();
  check_freed(batch);
}

CASE(variable_of_the_main_thread) {
  check_on_main_thread(fill_variable);
}

CASE(variable_of_another_thread) {
  check_on_other_thread(fill_variable);
}

static void fill_variable_and_pause(void) {
  fill_variable();
  pause_thread();
}

CASE(variable_of_the_main_thread_while_another_collects) {
  fill_variable();
  run_thread(REGISTERED, collect);
  check_alive(batch);
}

static void *pause_blocked(void *unused) {
  pause_thread();
  return unused;
}

static void fill_variable_and_block(void) {
  fill_variable();
  GC_do_blocking(pause_blocked, NULL);
  check_alive(batch);
}

CASE(variable_of_a_thread_in_GC_do_blocking) {
  while_paused(REGISTERED, fill_variable_and_block, collect);
}

CASE(late_library_on_the_main_thread) {
  load("PLUGIN");
  check_on_main_thread(fill_library_variable);
}

static void load_and_fill(void) {
  load("PLUGIN");
  fill_library_variable();
}

CASE(late_library_on_a_running_thread) {
  check_on_other_thread(load_and_fill);
}

CASE(late_library_with_static_TLS) {
  load("STATIC_TLS_PLUGIN");
  check_on_main_thread(fill_library_variable);
}

static void *library;

static void fill_library_variable_and_pause(void) {
  fill_library_variable();
  pause_thread();
}

static void unload_and_collect(void) {
  CHECK_EQ(dlclose(library), 0);
  hold_and_collect();
}

CASE(library_unloaded_under_a_thread) {
  library = load("PLUGIN");
  while_paused(REGISTERED, fill_library_variable_and_pause, unload_and_collect);
}

CASE(first_key_of_the_main_thread) {
  check_on_main_thread(fill_first_key);
}

CASE(first_key_of_another_thread) {
  check_on_other_thread(fill_first_key);
}

CASE(late_keys_of_the_main_thread) {
  check_on_main_thread(fill_late_keys);
}

CASE(late_keys_of_another_thread) {
  check_on_other_thread(fill_late_keys);
}

static void pause_in_destructor(void *holder) {
  pause_thread();
  check_alive(batch);
  KEEP_ALIVE(holder);
}

static void fill_key_with_destructor(void) {
  set_first_key(pause_in_destructor);
  clear_stack();
}

CASE(key_during_its_destructor) {
  while_paused(REGISTERED, fill_key_with_destructor, collect);
}

CASE(variable_released_at_exit) {
  check_released_at_exit(fill_variable);
}

CASE(library_variable_released_at_exit) {
  load("PLUGIN");
  check_released_at_exit(fill_library_variable);
}

CASE(keys_released_at_exit) {
  check_released_at_exit(fill_late_keys);
}

static void collect_and_check_freed(void) {
  collect();
  check_freed(batch);
}

static void fork_and_check_freed(void) {
  run_in_child(collect_and_check_freed);
}

CASE(variable_of_another_thread_released_in_a_forked_child) {
  while_paused(REGISTERED, fill_variable_and_pause, fork_and_check_freed);
}
