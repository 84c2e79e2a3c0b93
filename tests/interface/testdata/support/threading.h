/* Starting threads and meeting them. */
#ifndef THREADING_H
#define THREADING_H

#include <pthread.h>
#include <semaphore.h>

typedef void *thread_function(void *);

static UNUSED pthread_t start_thread(thread_function *function, void *argument) {
  pthread_t thread;
  CHECK_EQ(GC_pthread_create(&thread, NULL, function, argument), 0);
  return thread;
}

static UNUSED void *join_thread(pthread_t thread) {
  void *result;
  CHECK_EQ(GC_pthread_join(thread, &result), 0);
  return result;
}

/* From here on the plain names are the C library's: a test says GC_ when it means the wrapper. */
#undef pthread_create
#undef pthread_join
#undef pthread_detach
#undef pthread_cancel
#undef pthread_exit
#undef pthread_sigmask
#undef dlopen

static UNUSED pthread_t start_plain_thread(thread_function *function, void *argument) {
  pthread_t thread;
  CHECK_EQ(pthread_create(&thread, NULL, function, argument), 0);
  return thread;
}

static UNUSED void register_this_thread(void) {
  struct GC_stack_base base;
  CHECK_EQ(GC_get_stack_base(&base), GC_SUCCESS);
  CHECK_EQ(GC_register_my_thread(&base), GC_SUCCESS);
}

/* A worker pauses; the main thread awaits that, looks at the heap, and resumes it. */
static sem_t paused, resumed;

__attribute__((constructor)) static void make_semaphores(void) {
  sem_init(&paused, 0, 0);
  sem_init(&resumed, 0, 0);
}

static UNUSED void await(sem_t *semaphore) {
  CHECK_EQ(TEMP_FAILURE_RETRY(sem_wait(semaphore)), 0);
}

static UNUSED void pause_worker(void) {
  sem_post(&paused);
  await(&resumed);
}

static UNUSED void await_pause(void) {
  await(&paused);
}

static UNUSED void resume_worker(void) {
  sem_post(&resumed);
}

static UNUSED void *only_pause(void *result) {
  pause_worker();
  return result;
}

static UNUSED pthread_t start_paused_thread(thread_function *function, void *argument) {
  pthread_t thread = start_thread(function, argument);
  await_pause();
  return thread;
}

static UNUSED void *finish_thread(pthread_t thread) {
  resume_worker();
  return join_thread(thread);
}

/* Pauses while its stack alone holds a group, which it publishes in stack_group. */
static struct group *stack_group;

static NOINLINE UNUSED void *pause_holding_group(void *result) {
  void *slots[GROUP_SIZE];
  stack_group = hold_in(slots);
  clear_stack();
  pause_worker();
  KEEP_ALIVE(slots);
  return result;
}

#endif
