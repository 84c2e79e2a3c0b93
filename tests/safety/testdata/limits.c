/* No table of the collector has a fixed size. SIZE_DIVISOR shrinks each job, to compare times. */
#include "fiber.h"

static size_t scaled(size_t full_size) {
  const char *divisor = getenv("SIZE_DIVISOR");
  return divisor == NULL ? full_size : full_size / atoi(divisor);
}

static size_t count_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  CHECK(maps != NULL);
  size_t lines = 0;
  for (int c; (c = getc(maps)) != EOF;)
    lines += c == '\n';
  fclose(maps);
  return lines;
}

enum { FEW_MAPPINGS = 200 };

CASE(100000_root_ranges) {
  size_t count = scaled(100000);
  struct range {
    void *root;
    void *gap[3]; /* so that the ranges cannot merge */
  } *ranges = zeroed_memory(count * sizeof *ranges);
  struct watched *objects = zeroed_memory(count * sizeof *objects);
  for (size_t i = 0; i < count; i++) {
    size_t scattered = i * 7919 % count;
    GC_add_roots(&ranges[scattered].root, ranges[scattered].gap);
    ranges[scattered].root = watch(&objects[scattered], new_object());
  }
  collect();
  check_all_alive(objects, count);

  for (size_t i = 0; i < count / 2; i++)
    GC_remove_roots(&ranges[i].root, ranges[i].gap);
  collect();
  check_most_freed(objects, count / 2);
  check_all_alive(objects + count / 2, count - count / 2);
}

static void hold_one_object_and_pause(void) {
  struct watched watched;
  void *volatile object = watch(&watched, new_object());
  pause_thread();
  check_all_alive(&watched, 1);
  GC_unregister_disappearing_link((void **)&watched.link);
  KEEP_ALIVE(object);
}

CASE(2000_threads) {
  GC_INIT();
  size_t count = scaled(2000);
  struct thread *threads = zeroed_memory(count * sizeof *threads);
  for (size_t i = 0; i < count; i++) {
    threads[i] = start_thread(REGISTERED, hold_one_object_and_pause);
    wait_for(&paused);
  }
  collect();
  for (size_t i = 0; i < count; i++)
    sem_post(&resumed);
  for (size_t i = 0; i < count; i++)
    join_thread(threads[i]);
}

static void *volatile handed_over;

static void hold_one_object_and_park(void) {
  void *volatile object = handed_over;
  handed_over = NULL;
  park();
  check_contents(object);
}

CASE(100000_registered_fibers) {
  /* With its context right above the top of its stack, a fiber touches a single page. */
  struct small_fiber {
    char stack[16 * KIB - sizeof(struct fiber)];
    struct fiber fiber;
  };
  size_t count = scaled(100000);
  struct small_fiber *fibers = map_memory(count * sizeof *fibers);
  madvise(fibers, count * sizeof *fibers, MADV_NOHUGEPAGE);
  struct watched *objects = zeroed_memory(count * sizeof *objects);
  for (size_t i = 0; i < count; i++) {
    struct small_fiber *f = &fibers[i];
    register_fiber(&f->fiber, f->stack, sizeof f->stack);
    handed_over = watch(&objects[i], new_object());
    resume(prepare_fiber(&f->fiber, f->stack, sizeof f->stack, hold_one_object_and_park));
  }
  collect();
  check_all_alive(objects, count);

  for (size_t i = 0; i < count; i++) {
    finish(&fibers[i].fiber);
    tansu_unregister_fiber(fibers[i].fiber.registration);
  }
  collect();
  check_most_freed(objects, count);
}

CASE(500000_finalizers_and_links) {
  size_t count = scaled(500000);
  struct watched *objects = zeroed_memory(count * sizeof *objects);
  void **roots = new_roots(count);
  for (size_t i = 0; i < count; i++) {
    roots[i] = watch(&objects[i], new_object());
    GC_register_finalizer(roots[i], count_finalized, NULL, NULL, NULL);
  }
  collect();
  check_all_alive(objects, count);

  memset(roots, 0, count * sizeof *roots);
  collect();
  GC_invoke_finalizers();
  check_most_freed(objects, count);
  CHECK_EQ(finalized, count_freed(objects, count));
}

/* The buffers stay alive, and untouched but for their ends, so that little memory is used. */
CASE(16_GB_heap) {
  enum { BUFFERS = 32 };
  static struct watched watched[BUFFERS];
  static char *volatile last_bytes[BUFFERS];
  size_t size = scaled(16 * GIB) / BUFFERS;
  for (size_t i = 0; i < BUFFERS; i++) {
    char *buffer = GC_malloc_atomic(size);
    CHECK(buffer != NULL);
    last_bytes[i] = (char *)watch(&watched[i], buffer) + size - 1;
    *last_bytes[i] = (char)i;
  }
  hold_and_collect();
  CHECK_EQ(count_freed(watched, BUFFERS), 0);
  for (size_t i = 0; i < BUFFERS; i++)
    CHECK_EQ(*last_bytes[i], i);
  CHECK_GE(GC_get_heap_size(), BUFFERS * size);
  CHECK_LT(count_mappings(), FEW_MAPPINGS);
}

CASE(few_mappings_for_a_heap_full_of_holes) {
  size_t count = scaled(2000);
  void **buffers = new_roots(count);
  for (size_t i = 0; i < count; i++) {
    buffers[i] = GC_malloc_atomic(64 * KIB);
    CHECK(buffers[i] != NULL);
  }
  for (size_t i = 0; i < count; i += 2)
    buffers[i] = NULL;
  for (int i = 0; i < 3; i++)
    GC_gcollect_and_unmap();
  CHECK_LT(count_mappings(), FEW_MAPPINGS);
}
