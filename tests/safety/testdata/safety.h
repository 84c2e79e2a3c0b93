/* What the safety programs share: objects whose fate can be observed, and a thread that
 * pauses while the main thread collects. */
#ifndef SAFETY_H
#define SAFETY_H

/* The plain pthread_create, pthread_sigmask and dlopen are among the things under test. */
#define GC_NO_THREAD_REDIRECTS
#include <gc.h>

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "check.h"

/* Watched objects. They come in batches, so that a stale pointer to one decides nothing. */

enum { BATCH = 64, OBJECT_WORDS = 5 };

struct watched {
  hidden_pointer address;
  uintptr_t link; /* cleared when the collector takes the object for dead */
};

struct batch {
  struct watched objects[BATCH];
};

/* Every word of an object holds its own disguised address. */
static inline void *new_object(void) {
  hidden_pointer *object = GC_malloc(OBJECT_WORDS * sizeof *object);
  CHECK(object != NULL);
  for (size_t i = 0; i < OBJECT_WORDS; i++)
    object[i] = hide(object);
  return object;
}

static inline void check_contents(const void *object) {
  for (size_t i = 0; i < OBJECT_WORDS; i++)
    CHECK_EQ(((const hidden_pointer *)object)[i], hide(object));
}

static inline void *watch(struct watched *watched, void *object) {
  *watched = (struct watched){hide(object), 1};
  CHECK_EQ(GC_general_register_disappearing_link((void **)&watched->link, object), GC_SUCCESS);
  return object;
}

static inline size_t count_freed(const struct watched *objects, size_t count) {
  size_t freed = 0;
  for (size_t i = 0; i < count; i++)
    freed += objects[i].link == 0;
  return freed;
}

static NOINLINE UNUSED void check_all_alive(const struct watched *objects, size_t count) {
  if (count_freed(objects, count) > 0)
    FAIL("%zu of %zu objects were freed too early", count_freed(objects, count), count);
  for (size_t i = 0; i < count; i++)
    check_contents(reveal(objects[i].address));
}

static inline void check_most_freed(const struct watched *objects, size_t count) {
  if (count_freed(objects, count) < count - count / 8)
    FAIL("only %zu of %zu dead objects were freed", count_freed(objects, count), count);
}

static inline void check_alive(const struct batch *batch) {
  check_all_alive(batch->objects, BATCH);
}

static inline void check_freed(const struct batch *batch) {
  check_most_freed(batch->objects, BATCH);
}

static NOINLINE UNUSED void fill_batch(struct batch *batch, void *volatile *places) {
  for (size_t i = 0; i < BATCH; i++) {
    void *object = watch(&batch->objects[i], new_object());
    if (places != NULL)
      places[i] = object;
  }
}

/* Makes objects that only places[0] to places[BATCH - 1] point to; nothing does if places is NULL. */
static NOINLINE UNUSED struct batch *place_objects(void *volatile *places) {
  struct batch *batch = malloc(sizeof *batch);
  CHECK(batch != NULL);
  fill_batch(batch, places);
  clear_stack();
  return batch;
}

static NOINLINE UNUSED void make_garbage(size_t bytes) {
  for (size_t made = 0; made < bytes; made += OBJECT_WORDS * sizeof(void *))
    new_object();
}

/* An array of roots. The compiler must not see that nothing reads it, or it would drop the stores. */
static inline void **new_roots(size_t count) {
  void **roots = GC_malloc_uncollectable(count * sizeof *roots);
  CHECK(roots != NULL);
  KEEP_ALIVE(roots);
  return roots;
}

/* Collects, and requires that garbage was freed: giving up is no way to pass. */
static NOINLINE UNUSED void collect(void) {
  struct batch *garbage = place_objects(NULL);
  GC_gcollect();
  check_freed(garbage);
  make_garbage(64 * KIB);
}

/* Keeps objects in this frame alone while `meanwhile` runs. */
static NOINLINE UNUSED void hold_on_stack(void (*meanwhile)(void)) {
  void *volatile places[BATCH];
  struct batch *batch = place_objects(places);
  meanwhile();
  check_alive(batch);
  KEEP_ALIVE(places);
}

static inline void hold_and_collect(void) {
  hold_on_stack(collect);
}

static UNUSED size_t finalized;

static inline void count_finalized(void *object, void *unused) {
  (void)unused;
  check_contents(object);
  memset(object, 0, OBJECT_WORDS * sizeof(void *)); /* so that a second call fails */
  finalized++;
}

/* Threads. */

enum thread_kind { REGISTERED, UNKNOWN };

struct thread {
  pthread_t id;
  enum thread_kind kind;
};

static sem_t paused, resumed;

__attribute__((constructor)) static void prepare_pauses(void) {
  sem_init(&paused, 0, 0);
  sem_init(&resumed, 0, 0);
}

static inline void wait_for(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0)
    CHECK_EQ(errno, EINTR);
}

static inline void pause_thread(void) {
  sem_post(&paused);
  wait_for(&resumed);
}

static inline void hold_and_pause(void) {
  hold_on_stack(pause_thread);
}

static inline void *call_body(void *body) {
  ((void (*)(void))body)();
  return NULL;
}

static inline struct thread start_thread(enum thread_kind kind, void (*body)(void)) {
  struct thread thread = {.kind = kind};
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 512 * KIB);
  CHECK_EQ((kind == REGISTERED ? GC_pthread_create : pthread_create)(&thread.id, &small_stack, call_body, body), 0);
  return thread;
}

static inline void *join_thread(struct thread thread) {
  void *result;
  CHECK_EQ((thread.kind == REGISTERED ? GC_pthread_join : pthread_join)(thread.id, &result), 0);
  return result;
}

static inline void run_thread(enum thread_kind kind, void (*body)(void)) {
  GC_INIT();
  join_thread(start_thread(kind, body));
}

/* Runs `body` on a thread, and `meanwhile` here when that thread calls pause_thread. */
static inline void while_paused(enum thread_kind kind, void (*body)(void), void (*meanwhile)(void)) {
  GC_INIT();
  struct thread thread = start_thread(kind, body);
  wait_for(&paused);
  meanwhile();
  sem_post(&resumed);
  join_thread(thread);
}

static inline size_t count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  CHECK(tasks != NULL);
  size_t count = 0;
  for (struct dirent *task; (task = readdir(tasks)) != NULL;)
    count += task->d_name[0] != '.';
  closedir(tasks);
  return count;
}

/* The process and its surroundings. */

/* Ends a case that this machine cannot run. */
__attribute__((noreturn)) static inline void skip_for(const char *reason) {
  printf("skipped: %s\n", reason);
  exit(0);
}

static inline int wait_status_of(pid_t child) {
  int status;
  while (waitpid(child, &status, 0) != child)
    CHECK_EQ(errno, EINTR);
  return status;
}

static inline int wait_status_after(void (*body)(void)) {
  pid_t child = fork();
  CHECK_GE(child, 0);
  if (child == 0) {
    body();
    _exit(0);
  }
  return wait_status_of(child);
}

static inline void run_in_child(void (*body)(void)) {
  CHECK_EQ(wait_status_after(body), 0);
}

static inline void *map_memory(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(memory != MAP_FAILED);
  return memory;
}

static inline void *zeroed_memory(size_t size) {
  void *memory = calloc(1, size);
  CHECK(memory != NULL);
  return memory;
}

static inline void handle_signal(int number, void (*handler)(int), int flags) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  CHECK_EQ(sigaction(number, &action, NULL), 0);
}

/* A case starts in an empty folder, so this also takes procfs away. */
static inline void enter_empty_root(void) {
  if (chroot(".") != 0 && (unshare(CLONE_NEWUSER) != 0 || chroot(".") != 0))
    skip_for("chroot is not permitted");
  CHECK_NE(access("/proc/self", F_OK), 0);
}

static inline void capture_stderr(void) {
  CHECK_EQ(dup2(memfd_create("stderr", 0), STDERR_FILENO), STDERR_FILENO);
}

static inline const char *captured_stderr(void) {
  static char text[16 * KIB];
  ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, 0);
  CHECK_GE(length, 0);
  text[length] = '\0';
  return text;
}

/* Loads a build of plugin.c, whose path the driver gives in an environment variable. */
static inline void *load_plugin(const char *variable) {
  CHECK(getenv(variable) != NULL);
  void *library = dlopen(getenv(variable), RTLD_NOW);
  if (library == NULL)
    FAIL("%s", dlerror());
  return library;
}

/* More live data than it takes for marking to go parallel: 4,096 lists, 48 MB. */

enum { LARGE_HEAP_LISTS = 4096, LARGE_HEAP_LIST_LENGTH = 96 };

static inline void **build_large_heap(void) {
  void **lists = GC_malloc(LARGE_HEAP_LISTS * sizeof *lists);
  CHECK(lists != NULL);
  for (size_t i = 0; i < LARGE_HEAP_LISTS * LARGE_HEAP_LIST_LENGTH; i++) {
    void **node = GC_malloc(120);
    CHECK(node != NULL);
    node[0] = lists[i % LARGE_HEAP_LISTS];
    node[1] = (void *)hide(node);
    lists[i % LARGE_HEAP_LISTS] = node;
  }
  return lists;
}

static inline void check_large_heap(void **lists) {
  /* New objects of the same size take the place of any node that was freed. */
  for (size_t i = 0; i < LARGE_HEAP_LISTS * 16; i++)
    CHECK(GC_malloc(120) != NULL);
  for (size_t i = 0; i < LARGE_HEAP_LISTS; i++) {
    size_t length = 0;
    for (void **node = lists[i]; node != NULL; node = node[0], length++)
      CHECK_EQ(node[1], hide(node));
    CHECK_EQ(length, LARGE_HEAP_LIST_LENGTH);
  }
}

#endif
