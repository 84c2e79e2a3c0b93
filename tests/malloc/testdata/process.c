/* A process from before its start to its exit: children, libraries and fibers. */
#include "blocks.h"

#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdatomic.h>
#include <ucontext.h>

static char *volatile slots[BATCH];
static struct batch early_batch;
static char **early_slots;

/* Runs before the constructor of any library, the preloaded one's and libc's included. */
static void run_early(UNUSED int argc, char **argv, UNUSED char **environment) {
  if (strcmp(argv[1], "before_start_up") == 0) {
    early_batch = place_in(slots);
    early_slots = calloc(BATCH, sizeof *early_slots);
    free(realloc(memalign(PAGE, 100), MIB));
  }
}

__attribute__((section(".preinit_array"), used)) static typeof(run_early) *early_entry = run_early;

CASE(before_start_up) {
  struct batch later = place_in(early_slots);
  check_survival(&later);
  check_intact(&early_batch);
  for (size_t i = 0; i < BATCH; i++) {
    slots[i] = realloc(slots[i], 2 * size_in_batch(i));
    check_filled(slots[i], size_in_batch(i), KEPT_BYTE);
    free(slots[i]);
  }
}

static bool collect_in_destructor;

__attribute__((destructor)) static void run_late(void) {
  if (collect_in_destructor)
    hold_and_collect();
}

CASE(during_exit) {
  collect_in_destructor = true;
  atexit(hold_and_collect);
}

static void collect_with_a_guest(void) {
  start_thread(act_as_guest);
  host_guest();
}

static struct batch inherited;

static void check_inherited(void) {
  check_survival(&inherited);
  collect_with_a_guest();
}

CASE(fork_child_keeps_and_collects) {
  await_collection();
  inherited = place_in(slots);
  CHECK_EMPTY(CHECK_SUCCEEDS(run_in_child(check_inherited)).err);
  check_inherited();
}

/* fork copies no page tables for shared memory, so there the child has touched nothing. */
CASE(fork_child_keeps_what_shared_memory_points_to) {
  inherited = place_in(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  CHECK_SUCCEEDS(run_in_child(check_inherited));
}

static atomic_bool done;

static void allocate_until_done(void) {
  for (size_t i = 0; !done; i++) {
    free(filled(16 + i % 5000 * 16, LEAKED_BYTE));
    filled(100, LEAKED_BYTE);
  }
}

static void beside_a_busy_thread(void (*body)(void)) {
  pthread_t busy = start_thread(allocate_until_done);
  join_thread(start_thread(body));
  done = true;
  join_thread(busy);
}

static void allocate_briefly(void) {
  for (size_t size = 16; size < MIB; size *= 2)
    free(filled(size, LEAKED_BYTE));
}

static void fork_repeatedly(void) {
  for (int i = 0; i < 30; i++)
    CHECK_SUCCEEDS(run_in_child(i % 10 == 0 ? hold_and_collect : allocate_briefly));
}

CASE(fork_from_a_thread) {
  beside_a_busy_thread(fork_repeatedly);
}

static void register_fork_handlers(UNUSED int argc, char **argv, UNUSED char **environment) {
  if (strcmp(argv[1], "fork_handlers_allocate") == 0)
    pthread_atfork(allocate_briefly, allocate_briefly, allocate_briefly);
}

__attribute__((section(".preinit_array"), used)) static typeof(run_early) *handlers_entry = register_fork_handlers;

/* One set of handlers is older than any that the allocator registers, and one newer. */
CASE(fork_handlers_allocate) {
  pthread_atfork(allocate_briefly, allocate_briefly, allocate_briefly);
  beside_a_busy_thread(fork_repeatedly);
}

static NOINLINE pid_t vfork_true(void) {
  pid_t child = vfork();
  if (child == 0) {
    /* Shells allocate here, whatever POSIX says. */
    allocate_briefly();
    execl("/bin/true", "true", NULL);
    _exit(127);
  }
  return child;
}

static void spawn_repeatedly(void) {
  for (int i = 0; i < 10; i++) {
    pid_t child;
    CHECK_EQ(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ), 0);
    CHECK_EQ(wait_for_child(child), 0);
    CHECK_EQ(wait_for_child(vfork_true()), 0);
    CHECK_EQ(system("exit 3"), W_EXITCODE(3, 0));
  }
  hold_and_collect();
}

CASE(vfork_and_spawn) {
  beside_a_busy_thread(spawn_repeatedly);
}

static void exec_another_case(void) {
  execl("/proc/self/exe", "process", "fork_child_keeps_and_collects", NULL);
  FAIL("exec: %m");
}

CASE(exec_from_a_thread) {
  beside_a_busy_thread(exec_another_case);
}

CASE(closes_every_descriptor) {
  await_collection();
  closefrom(3);
  for (int expected = 3; expected < 10; expected++) {
    CHECK_EQ(open("/dev/null", O_RDONLY), expected);
    hold_and_collect();
  }
}

static void *load_plugin(void) {
  void *library = dlopen(getenv("PLUGIN"), RTLD_NOW);
  if (library == NULL)
    FAIL("%s", dlerror());
  return library;
}

/* The loader takes such variables from malloc, and keeps the pointer in a table from malloc. */
static void keep_in_plugin(void) {
  char *volatile *(*places)(void) = dlsym(load_plugin(), "thread_local_places");
  struct batch batch = place_in(places());
  check_survival(&batch);
  for (size_t i = 0; i < BATCH; i++)
    CHECK_EQ(places()[i], reveal(batch.kept[i]));
}

/* A daemon counts on the lowest free descriptor. */
CASE(closed_input_stays_closed) {
  CHECK_EQ(close(STDIN_FILENO), 0);
  hold_and_collect();
  CHECK_EQ(dup(STDOUT_FILENO), STDIN_FILENO);
}

CASE(thread_local_variables_of_a_late_library) {
  keep_in_plugin();
  join_thread(start_thread(keep_in_plugin));
}

static void load_and_unload(void) {
  for (int i = 0; i < 200; i++)
    CHECK_EQ(dlclose(load_plugin()), 0);
}

CASE(libraries_come_and_go) {
  beside_a_busy_thread(load_and_unload);
}

static int collect_in_callback(UNUSED struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *data) {
  collect_with_a_guest();
  return 1;
}

CASE(under_the_lock_of_the_loader) {
  CHECK_EQ(dl_iterate_phdr(collect_in_callback, NULL), 1);
}

static ucontext_t scheduler, *fiber;

static void yield(void) {
  swapcontext(fiber, &scheduler);
}

static void run_fiber(void) {
  hold_during(yield);
  hold_and_collect();
  done = true;
}

static void switch_to_fiber(void) {
  swapcontext(&scheduler, fiber);
}

static void check_fiber_on(void *stack) {
  fiber = malloc(sizeof *fiber);
  getcontext(fiber);
  fiber->uc_stack = (stack_t){.ss_sp = stack, .ss_size = 128 * KIB};
  fiber->uc_link = &scheduler;
  makecontext(fiber, run_fiber, 0);
  switch_to_fiber();
  await_collection();
  hold_during(switch_to_fiber);
  CHECK(done);
}

CASE(fiber_on_a_stack_from_malloc) {
  check_fiber_on(malloc(128 * KIB));
}

CASE(fiber_on_a_mapped_stack) {
  check_fiber_on(map_memory(128 * KIB));
}

/* Touching the part beyond the end of the file would raise SIGBUS. */
static jmp_buf home, coroutines[BATCH];
static char *volatile handed_over;

static NOINLINE void yield_from(jmp_buf coroutine) {
  if (!_setjmp(coroutine))
    _longjmp(home, 1);
}

/* glibc scrambles this register in a jmp_buf. */
static void hold_in_frame_pointer(int index) {
  register char *block __asm__("rbp") = handed_over;
  handed_over = NULL;
  __asm__ volatile("" : "+r"(block));
  yield_from(coroutines[index]);
  __asm__ volatile("" : "+r"(block));
}

static void keep_in_coroutine(size_t index, char *block) {
  ucontext_t context;
  handed_over = block;
  CHECK_EQ(getcontext(&context), 0);
  context.uc_stack = (stack_t){.ss_sp = map_memory(64 * KIB), .ss_size = 64 * KIB};
  makecontext(&context, (void (*)(void))hold_in_frame_pointer, 1, (int)index);
  if (!_setjmp(home))
    setcontext(&context);
}

CASE(coroutines_that_switch_by_longjmp) {
  check_keeps(keep_in_coroutine);
}

CASE(beside_a_mapping_that_faults) {
  int file = new_scratch_file();
  CHECK_EQ(ftruncate(file, PAGE), 0);
  inherited = place_in(mmap(NULL, 16 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  check_survival(&inherited);
}

CASE(untouched_shared_memory_stays_untouched) {
  CHECK(mmap(NULL, GIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
  hold_and_collect();
  CHECK_LT(peak_resident_bytes(), 64 * MIB);
}
