/* Imitations of what language runtimes do with the collector, where they combine several calls. */
#include "support/support.h"

#include <setjmp.h>

#include "support/fiber.h"

typedef struct GC_ms_entry mark_entry;

/* Guile: each thread has an object of a kind of its own, whose procedure marks the VM stack. */

struct guile_thread {
  void *link;
  pthread_t handle; /* zero while the object is free */
  void *pointer_free_list;
  void **vm_stack;
  size_t vm_depth;
};

static pthread_key_t marker_key;
static atomic_ulong mutator_steps;

static mark_entry *mark_guile_thread(GC_word *object, mark_entry *top, mark_entry *limit,
                                     GC_word environment UNUSED) {
  struct guile_thread *thread = (struct guile_thread *)object;
  if (thread->handle == 0)
    return top;
  unsigned long steps = mutator_steps;
  CHECK_EQ(pthread_setspecific(marker_key, thread), 0);
  for (void *entry = thread->pointer_free_list; entry != NULL; entry = GC_NEXT(entry))
    top = GC_mark_and_push(entry, top, limit, NULL);
  for (size_t i = 0; i < thread->vm_depth; i++)
    top = GC_MARK_AND_PUSH(thread->vm_stack[i], top, limit, NULL);
  CHECK_EQ(pthread_getspecific(marker_key), thread);
  /* The real one rewrites the VM stack, so the world must be stopped. */
  CHECK_EQ(mutator_steps, steps);
  return top;
}

static struct guile_thread *init_guile(size_t vm_capacity) {
  GC_set_all_interior_pointers(0);
  GC_set_finalize_on_demand(1);
  GC_set_java_finalization(1);
  GC_INIT();
  GC_register_displacement(0);
  GC_register_displacement(1);
  GC_allow_register_threads();
  pthread_key_create(&marker_key, NULL);
  unsigned kind =
      GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_guile_thread), 0), 0, 1);
  struct guile_thread *thread = holders[0] = GC_generic_malloc(sizeof *thread, (int)kind);
  thread->vm_stack = map_memory(vm_capacity * sizeof(void *));
  thread->handle = pthread_self();
  return thread;
}

CASE(guile_keeps_its_pointer_free_list_by_marking_it) {
  struct guile_thread *thread = init_guile(1);
  for (size_t size = 16; size <= 256; size *= 4) {
    GC_generic_malloc_many(size, GC_I_PTRFREE, &thread->pointer_free_list);
    size_t length = 0;
    struct group *entries = new_group();
    for (void *entry = thread->pointer_free_list; entry != NULL; entry = GC_NEXT(entry))
      if (length++ < GROUP_CAPACITY)
        watch(entries, entry);
    CHECK_KEPT(entries);
    for (size_t made = 0; made < 64 * KIB; made += size)
      filled(GC_malloc_atomic(size), 0xee, size);
    for (void *entry = thread->pointer_free_list; entry != NULL; entry = GC_NEXT(entry))
      length--;
    CHECK_EQ(length, 0);
  }
}

static atomic_bool finished;

static void *keep_stepping(void *unused UNUSED) {
  while (!finished)
    mutator_steps++;
  return NULL;
}

CASE(guile_marks_a_deep_vm_stack_in_one_call, .not_under_stress = TOO_BIG) {
  enum { DEPTH = 1000000 };
  struct guile_thread *thread = init_guile(DEPTH);
  GC_disable();
  for (size_t i = 0; i < DEPTH; i++)
    thread->vm_stack[thread->vm_depth++] = (char *)new_list(2) + i % 2;
  GC_enable();
  pthread_t mutator = start_thread(keep_stepping, NULL);
  collect();
  collect();
  finished = true;
  join_thread(mutator);
  make_garbage(4 * MIB, sizeof(struct node));
  for (size_t i = 0; i < DEPTH; i++)
    check_list((struct node *)((char *)thread->vm_stack[i] - i % 2), 2);
}

struct weak_entry {
  void *key; /* not traced */
  void *value;
};

static void *read_key(void *entry) {
  return ((struct weak_entry *)entry)->key;
}

static void *use_weak_table(void *unused UNUSED) {
  GC_descr value_only = GC_make_descriptor((GC_word[]){2}, 2);
  struct weak_entry *table[GROUP_SIZE];
  for (size_t i = 0; i < GROUP_SIZE; i++)
    table[i] = GC_malloc_explicitly_typed(sizeof **table, value_only);
  for (size_t refills = 0; refills < 10 * GROUP_SIZE; sched_yield()) {
    for (size_t i = 0; i < GROUP_SIZE; i++) {
      void *key = GC_call_with_alloc_lock(read_key, table[i]);
      if (key != NULL) {
        CHECK(is_witness(key));
        continue;
      }
      key = filled(GC_malloc(WITNESS_SIZE), WITNESS_BYTE, WITNESS_SIZE);
      *table[i] = (struct weak_entry){key, new_list(1)};
      CHECK_EQ(GC_general_register_disappearing_link(&table[i]->key, key), GC_SUCCESS);
      refills++;
    }
  }
  finished = true;
  return NULL;
}

CASE(guile_never_reads_a_dead_key_under_the_lock) {
  init_guile(1);
  pthread_t reader = start_thread(use_weak_table, NULL);
  while (!finished) {
    collect();
    make_garbage(16 * KIB, WITNESS_SIZE);
    usleep(100);
  }
  join_thread(reader);
}

static __thread bool is_allocating_thread;
static int starts;

static void check_starting_thread(void) {
  CHECK(is_allocating_thread);
  starts++;
}

static void *allocate_until_collected(void *unused UNUSED) {
  is_allocating_thread = true;
  GC_set_start_callback(check_starting_thread);
  while (starts < 3)
    make_garbage(4 * KIB, 64);
  GC_set_start_callback(NULL);
  return NULL;
}

CASE(guile_gets_the_start_callback_on_the_thread_that_allocated) {
  init_guile(1);
  join_thread(start_thread(allocate_until_collected, NULL));
}

/* Crystal: the root hook pushes parked stacks, and moves the bottoms of threads that run a fiber.
 */

static pthread_rwlock_t switch_lock = PTHREAD_RWLOCK_INITIALIZER;
static GC_push_other_roots_proc previous_hook;
static bool world_is_locked;
static int hook_runs;

static struct {
  void *handle;
  struct GC_stack_base own, current;
  void *parked_top;
} worker;

static void lock_switches(void) {
  CHECK(!world_is_locked);
  pthread_rwlock_wrlock(&switch_lock);
  world_is_locked = true;
}

static void push_fibers_and_unlock(void) {
  CHECK(world_is_locked);
  if (worker.handle != NULL) {
    GC_push_all_eager(worker.parked_top, worker.own.mem_base);
    GC_set_stackbottom(worker.handle, &worker.current);
  }
  hook_runs++;
  world_is_locked = false;
  pthread_rwlock_unlock(&switch_lock);
  previous_hook();
}

static void init_crystal(void) {
  GC_set_handle_fork(1);
  GC_INIT();
  previous_hook = GC_get_push_other_roots();
  GC_set_start_callback(lock_switches);
  GC_set_push_other_roots(push_fibers_and_unlock);
}

static struct group *parked_group;

static void pause_on_fiber(void) {
  worker.handle = GC_get_my_stackbottom(&worker.own);
  pause_holding_group(NULL);
}

static void *switch_to_fiber(void *unused UNUSED) {
  void *slots[GROUP_SIZE];
  parked_group = hold_in(slots);
  worker.parked_top = reveal(hide(slots));
  worker.current.mem_base = new_fiber_stack();
  call_on_stack(pause_on_fiber, worker.current.mem_base);
  KEEP_ALIVE(slots);
  return NULL;
}

CASE(crystal_sets_another_threads_bottom_from_the_hook) {
  init_crystal();
  GC_disable();
  pthread_t thread = start_paused_thread(switch_to_fiber, NULL);
  GC_enable();
  CHECK_KEPT(stack_group);
  CHECK_KEPT(parked_group);
  CHECK_FREED(hold_in(map_memory(sizeof holders)));
  finish_thread(thread);
}

static void *allocate_between_switches(void *unused UNUSED) {
  for (int i = 0; i < 40; i++) {
    pthread_rwlock_rdlock(&switch_lock);
    pthread_rwlock_unlock(&switch_lock);
    make_garbage(32 * KIB, 100);
    if (i % 8 == 0)
      GC_gcollect();
  }
  return NULL;
}

CASE(crystal_pairs_the_start_callback_with_the_hook) {
  init_crystal();
  GC_word before = GC_get_gc_no();
  pthread_t other = start_thread(allocate_between_switches, NULL);
  allocate_between_switches(NULL);
  join_thread(other);
  CHECK(!world_is_locked);
  CHECK_EQ(hook_runs, GC_get_gc_no() - before);
}

static void unblock_and_work(void) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  check_collector_works();
}

CASE(crystal_forks_with_all_signals_blocked) {
  init_crystal();
  pthread_t idle = start_paused_thread(only_pause, NULL);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  CHECK_SUCCEEDS(run_in_child(unblock_and_work));
  unblock_and_work();
  finish_thread(idle);
}

/* ECL: a Lisp stack is a heap object that only the hook knows of, and only its used part counts. */

static hidden_pointer lisp_stack;

static void push_lisp_stack(void) {
  void **stack = reveal(lisp_stack);
  GC_push_conditional(stack, stack + GROUP_SIZE, 1);
  GC_set_mark_bit(stack);
  previous_hook();
}

static void init_ecl(void) {
  GC_set_no_dls(1);
  GC_set_all_interior_pointers(0);
  GC_set_time_limit(GC_TIME_UNLIMITED);
  GC_init();
  GC_register_displacement(1);
  GC_clear_roots();
}

static NOINLINE void fill_lisp_stack(struct group *groups[3]) {
  groups[0] = new_group();
  void **stack = watch(groups[0], GC_malloc_ignore_off_page(64 * KIB));
  lisp_stack = hide(stack);
  groups[1] = hold_displaced(stack, 1);
  groups[2] = hold_in(stack + GROUP_SIZE);
}

CASE(ecl_marks_a_stack_without_scanning_all_of_it) {
  init_ecl();
  struct group *groups[3];
  GC_disable();
  fill_lisp_stack(groups);
  previous_hook = GC_push_other_roots;
  GC_push_other_roots = push_lisp_stack;
  GC_enable();
  CHECK_KEPT(groups[0]);
  CHECK_KEPT(groups[1]);
  CHECK_FREED(groups[2]);
}

static jmp_buf lisp_handler;
static size_t heap_limit = 8 * MIB;

static void *refuse(size_t size UNUSED) {
  return NULL;
}

static void *signal_storage_condition(size_t size UNUSED) {
  GC_gcollect();
  GC_set_oom_fn(refuse);
  CHECK(GC_malloc(heap_limit) == NULL);
  GC_set_max_heap_size(heap_limit += 8 * MIB);
  check_list(new_list(100), 100);
  GC_set_oom_fn(signal_storage_condition);
  longjmp(lisp_handler, 1);
}

CASE(ecl_raises_the_limit_and_jumps_out_of_the_hook, .not_under_stress = TOO_BIG) {
  init_ecl();
  GC_allow_register_threads();
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_set_max_heap_size(heap_limit);
  GC_set_oom_fn(signal_storage_condition);
  static struct node *list;
  static size_t length;
  GC_add_roots(&list, &list + 1);
  setjmp(lisp_handler);
  while (heap_limit < 32 * MIB) {
    struct node *node = GC_malloc(64);
    *node = (struct node){list, ++length};
    list = node;
  }
  CHECK_GT(length * 64, 16 * MIB);
  check_collector_works();
  check_list(list, length);
}

/* Nix: a coroutine's stack is an added range, and the stack bottom is left alone. */

static struct group *callers_group;

static void work_in_coroutine(void) {
  void *slots[GROUP_SIZE];
  CHECK_KEPT(hold_in(slots));
  KEEP_ALIVE(slots);
  CHECK_KEPT(callers_group);
}

CASE(nix_collects_on_a_stack_that_is_an_added_range,
     .tansu_only = "Boehm scans from there to the thread's own stack") {
  GC_set_all_interior_pointers(0);
  GC_set_no_dls(1);
  GC_INIT();
  void *slots[GROUP_SIZE];
  callers_group = hold_in(slots);
  char *end = new_fiber_stack();
  GC_add_roots(end - FIBER_STACK_SIZE, end);
  call_on_stack(work_in_coroutine, end);
  GC_remove_roots(end - FIBER_STACK_SIZE, end);
  munmap(end - FIBER_STACK_SIZE, FIBER_STACK_SIZE);
  CHECK_KEPT(callers_group);
  KEEP_ALIVE(slots);
}

/* Nix, Crystal and ECL catch their own faults, on a signal stack. */

static sigjmp_buf after_fault;

static void recover_from_fault(int number UNUSED) {
  siglongjmp(after_fault, 1);
}

CASE(runtime_catches_its_own_faults) {
  stack_t alternate = {.ss_sp = map_memory(FIBER_STACK_SIZE), .ss_size = FIBER_STACK_SIZE};
  sigaltstack(&alternate, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover_from_fault, .sa_flags = SA_ONSTACK},
            NULL);
  GC_INIT();
  check_collector_works();
  stack_t current;
  sigaltstack(NULL, &current);
  CHECK_EQ(current.ss_sp, alternate.ss_sp);
  volatile char *guard = map_memory(1);
  mprotect((void *)guard, 1, PROT_NONE);
  if (sigsetjmp(after_fault, 1) == 0) {
    *guard = 1;
    FAIL("no fault");
  }
  check_collector_works();
}

/* Neko finds the thread calls by name. */
CASE(neko_looks_up_the_thread_calls) {
  CHECK(dlsym(RTLD_DEFAULT, "GC_do_blocking") == (void *)GC_do_blocking);
  CHECK(dlsym(RTLD_DEFAULT, "GC_register_my_thread") == (void *)GC_register_my_thread);
  CHECK(dlsym(RTLD_DEFAULT, "GC_unregister_my_thread") == (void *)GC_unregister_my_thread);
  CHECK(dlsym(RTLD_DEFAULT, "GC_get_stack_base") == (void *)GC_get_stack_base);
}

/* The name of Boehm's private tables must resolve, and need do no more. */
CASE(private_arrays_exist_outside_the_heap) {
  GC_INIT();
  char *arrays;
  /* Through the GOT: a copy would fix the size, which is private. */
  __asm__("mov GC_arrays@GOTPCREL(%%rip), %0" : "=r"(arrays));
  CHECK_EQ(dlsym(RTLD_DEFAULT, "GC_arrays"), arrays);
  CHECK(!GC_is_heap_ptr(arrays));
}
