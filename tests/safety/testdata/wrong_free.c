/* In verify mode a wrong GC_free names itself and the address, and aborts. */
#include "safety.h"

static void *volatile victim;
static bool free_twice;

static void free_victim(void) {
  if (free_twice)
    GC_free(victim);
  GC_free(victim);
}

static void check_reported(void *pointer) {
  GC_INIT();
  victim = pointer;
  capture_stderr();
  int status = wait_status_after(free_victim);
  CHECK(WIFSIGNALED(status));
  CHECK_EQ(WTERMSIG(status), SIGABRT);
  char address[32];
  snprintf(address, sizeof address, "%p", pointer);
  CHECK_CONTAINS(captured_stderr(), "GC_free");
  CHECK_CONTAINS(captured_stderr(), address);
}

static void check_second_free_reported(void *object) {
  free_twice = true;
  check_reported(object);
}

CASE(small_object_twice) {
  check_second_free_reported(GC_malloc(32));
}

CASE(pointer_free_object_twice) {
  check_second_free_reported(GC_malloc_atomic(1000));
}

CASE(uncollectable_object_twice) {
  check_second_free_reported(GC_malloc_uncollectable(32));
}

CASE(large_object_twice) {
  check_second_free_reported(GC_malloc(MIB));
}

CASE(pointer_from_malloc) {
  check_reported(zeroed_memory(32));
}

CASE(pointer_to_the_stack) {
  long local = 0;
  check_reported(&local);
}

CASE(inside_a_small_object) {
  check_reported((char *)GC_malloc(64) + 16);
}

CASE(inside_a_large_object) {
  check_reported((char *)GC_malloc(MIB) + 64 * KIB);
}

CASE(right_calls_are_silent) {
  capture_stderr();
  GC_free(NULL);
  for (size_t size = 0; size <= MIB; size = 2 * size + 1) {
    for (int reuse = 0; reuse < 3; reuse++)
      GC_free(GC_malloc(size));
  }
  CHECK_EQ(strlen(captured_stderr()), 0);
}
