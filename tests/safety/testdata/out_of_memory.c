/* When the kernel refuses the collector memory or a thread, nothing that is alive is lost. */
#include "fiber.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* Enough entries to outgrow any table that the collector starts with. */
enum { MANY = 200000 };

static struct rlimit usual_limit;

static NOINLINE void grow_stack(void) {
  char room[MIB];
  memset(room, 0, sizeof room);
  KEEP_ALIVE(room);
}

/* What is mapped stays, but no mapping can be made or grown. */
static void refuse_memory(void) {
  grow_stack();
  CHECK_EQ(getrlimit(RLIMIT_AS, &usual_limit), 0);
  CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){0, usual_limit.rlim_max}), 0);
  CHECK(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

static void allow_memory(void) {
  CHECK_EQ(setrlimit(RLIMIT_AS, &usual_limit), 0);
}

static void refuse_system_call(int number, int error) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {COUNT_OF(filter), filter};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) != 0)
    skip_for("seccomp filters are not permitted");
}

/* The mark stack. */

struct spine {
  void **before; /* with a tooth on either side, one waits whichever way the marker goes */
  struct spine *next;
  void **after;
};

static struct spine *volatile comb;
static struct watched *tips;

static void **new_tooth(struct watched *tip) {
  void **tooth = GC_malloc(sizeof *tooth);
  CHECK(tooth != NULL);
  *tooth = watch(tip, new_object());
  return tooth;
}

/* No collection runs meanwhile, so the mark stack is still as small as it began. */
static NOINLINE void build_comb(void) {
  GC_INIT();
  GC_disable();
  tips = zeroed_memory(2 * MANY * sizeof *tips);
  for (size_t i = 0; i < MANY; i++) {
    struct spine *spine = GC_malloc(sizeof *spine);
    CHECK(spine != NULL);
    *spine = (struct spine){new_tooth(&tips[2 * i]), comb, new_tooth(&tips[2 * i + 1])};
    comb = spine;
  }
  GC_enable();
}

CASE(mark_stack_at_the_address_space_limit) {
  build_comb();
  refuse_memory();
  GC_gcollect();
  check_all_alive(tips, 2 * MANY);
  allow_memory();
  collect();
  check_all_alive(tips, 2 * MANY);
}

CASE(mark_stack_when_mapping_calls_fail) {
  build_comb();
  refuse_system_call(SYS_mmap, ENOMEM);
  refuse_system_call(SYS_mremap, ENOMEM);
  refuse_system_call(SYS_mprotect, ENOMEM);
  GC_gcollect();
  GC_gcollect();
  check_all_alive(tips, 2 * MANY);
}

/* Helper threads. */

CASE(helper_thread_cannot_be_created) {
  refuse_system_call(SYS_clone, EAGAIN);
  refuse_system_call(SYS_clone3, EAGAIN);
  void **lists = build_large_heap();
  collect();
  collect();
  check_large_heap(lists);
  CHECK_EQ(count_threads(), 1);
}

CASE(helper_thread_gets_no_stack) {
  GC_INIT();
  GC_disable();
  void **lists = build_large_heap();
  GC_enable();
  refuse_memory();
  GC_gcollect();
  GC_gcollect();
  allow_memory();
  collect();
  check_large_heap(lists);
}

/* Tables. A call may report that it failed; what it accepted must hold. */

static void **new_held_objects(void) {
  void **objects = new_roots(MANY);
  for (size_t i = 0; i < MANY; i++)
    objects[i] = new_object();
  return objects;
}

static void drop(void **objects) {
  memset(objects, 0, MANY * sizeof *objects);
  clear_stack();
}

/* A registration that fails leaves its results unchanged. */
static bool add_finalizer(void *object) {
  GC_finalization_proc previous = count_finalized;
  GC_register_finalizer(object, count_finalized, NULL, &previous, NULL);
  return previous == NULL;
}

static void check_finalized(size_t expected) {
  collect();
  GC_invoke_finalizers();
  CHECK_LE(finalized, expected);
  CHECK_GE(finalized, expected - 8);
}

CASE(finalizer_table) {
  void **objects = new_held_objects();
  size_t accepted = 0;
  for (; accepted < BATCH; accepted++)
    CHECK(add_finalizer(objects[accepted]));
  refuse_memory();
  while (accepted < MANY && add_finalizer(objects[accepted]))
    accepted++;
  GC_gcollect();
  GC_invoke_finalizers();
  CHECK_EQ(finalized, 0);
  allow_memory();
  drop(objects);
  check_finalized(accepted);
}

CASE(queue_of_finalizers_to_run) {
  void **objects = new_held_objects();
  for (size_t i = 0; i < MANY; i++)
    CHECK(add_finalizer(objects[i]));
  refuse_memory();
  drop(objects);
  GC_gcollect();
  allow_memory();
  check_finalized(MANY);
}

CASE(link_table) {
  void **objects = new_held_objects();
  struct watched *watched = zeroed_memory(MANY * sizeof *watched);
  size_t accepted = 0;
  for (; accepted < BATCH; accepted++)
    watch(&watched[accepted], objects[accepted]);
  refuse_memory();
  for (; accepted < MANY; accepted++) {
    watched[accepted] = (struct watched){hide(objects[accepted]), 1};
    int result = GC_general_register_disappearing_link((void **)&watched[accepted].link, objects[accepted]);
    if (result == GC_NO_MEMORY)
      break;
    CHECK_EQ(result, GC_SUCCESS);
  }
  GC_gcollect();
  check_all_alive(watched, accepted);
  allow_memory();
  drop(objects);
  collect();
  check_most_freed(watched, accepted);
}

/* Moves objects one by one to a place outside the heap, for as long as `declare` accepts the places. */
static void check_declared_places(bool (*declare)(void **place)) {
  void **objects = new_held_objects();
  struct watched *watched = zeroed_memory(MANY * sizeof *watched);
  void **places = zeroed_memory(4 * MANY * sizeof *places);
  for (size_t i = 0; i < MANY; i++)
    watch(&watched[i], objects[i]);
  refuse_memory();
  for (size_t i = 0; i < MANY && declare(&places[4 * i]); i++) {
    places[4 * i] = objects[i];
    objects[i] = NULL;
  }
  GC_gcollect();
  allow_memory();
  GC_gcollect();
  check_all_alive(watched, MANY);
}

/* GC_add_roots has no way to refuse. */
static bool declare_root(void **place) {
  GC_add_roots(place, place + 1);
  return true;
}

CASE(root_table) {
  check_declared_places(declare_root);
}

static bool declare_fiber(void **place) {
  return tansu_register_fiber(place, 2 * sizeof *place, NULL, 0) != NULL;
}

CASE(fiber_table) {
  require_fiber_calls();
  check_declared_places(declare_fiber);
}

CASE(table_of_mappings_for_an_undeclared_fiber) {
  enum { PAGES = 20000 };
  GC_INIT();
  GC_disable();
  char *pages = map_memory((size_t)PAGES * getpagesize());
  for (size_t i = 0; i < PAGES; i += 2)
    CHECK_EQ(mprotect(pages + i * getpagesize(), getpagesize(), PROT_NONE), 0);
  struct fiber *fiber = new_fiber(zeroed_memory(FIBER_STACK_SIZE), hold_and_yield);
  resume(fiber);
  GC_enable();
  refuse_memory();
  GC_gcollect();
  allow_memory();
  collect();
  finish(fiber);
}

static sem_t may_allocate;

/* A thread that cannot be adopted may get NULL, but never an object that nothing protects. */
static void allocate_without_memory(void) {
  wait_for(&may_allocate);
  hidden_pointer *volatile object = GC_malloc(OBJECT_WORDS * sizeof *object);
  for (size_t i = 0; object != NULL && i < OBJECT_WORDS; i++)
    object[i] = hide(object);
  pause_thread();
  if (object != NULL)
    check_contents(object);
}

CASE(thread_table) {
  struct thread threads[300];
  make_garbage(MIB);
  sem_init(&may_allocate, 0, 0);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    threads[i] = start_thread(UNKNOWN, allocate_without_memory);
  refuse_memory();
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    sem_post(&may_allocate);
    wait_for(&paused);
  }
  GC_gcollect();
  allow_memory();
  /* These take the place of any object that was freed. */
  for (size_t i = 0; i < MANY; i++)
    CHECK(GC_malloc(OBJECT_WORDS * sizeof(void *)) != NULL);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    sem_post(&resumed);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    join_thread(threads[i]);
  collect();
}
