/* Stacks and registers as roots, and the calls that describe a stack. */
#include "support/support.h"

#include "support/fiber.h"

static NOINLINE void check_own_frame_is_a_root(void) {
  void *slots[GROUP_SIZE];
  CHECK_KEPT(hold_in(slots));
  KEEP_ALIVE(slots);
}

CASE(stack_of_the_collecting_thread) {
  GC_INIT();
  check_own_frame_is_a_root();
}

static NOINLINE void descend(struct group *group, int depth) {
  void *volatile frame[256] = {new_witness(group)};
  if (depth > 0)
    descend(group, depth - 1);
  else
    CHECK_KEPT(group);
  CHECK(is_witness(frame[0]));
}

CASE(every_frame_of_a_deep_stack) {
  GC_INIT();
  descend(new_group(), 2000);
}

static NOINLINE struct group *leave_group_far_below(void) {
  void *slots[32 * KIB];
  return hold_in(slots);
}

CASE(frames_that_returned_are_no_root) {
  GC_INIT();
  CHECK_FREED(leave_group_far_below());
}

CASE(stack_of_a_stopped_thread) {
  GC_INIT();
  pthread_t thread = start_paused_thread(pause_holding_group, NULL);
  CHECK_KEPT(stack_group);
  finish_thread(thread);
  CHECK_FREED(stack_group);
}

CASE(noop_keeps_its_argument_reachable) {
  GC_INIT();
  struct group *group = new_group();
  void *witness = new_witness(group);
  CHECK_KEPT(group);
  GC_noop1((GC_word)witness);
}

enum { STALE_WORDS = 2048, STALE_MARK = 0x5717a1e };

static NOINLINE hidden_pointer leave_stale_words(void) {
  volatile GC_word words[STALE_WORDS];
  for (size_t i = 0; i < STALE_WORDS; i++)
    words[i] = STALE_MARK;
  return hide((const void *)words);
}

CASE(clear_stack_wipes_dead_frames) {
  GC_INIT();
  CHECK(GC_clear_stack(NULL) == NULL);
  const volatile GC_word *words = reveal(leave_stale_words());
  for (int i = 0; i < 50; i++)
    CHECK_EQ(GC_clear_stack(holders), holders);
  size_t wiped = 0;
  for (size_t i = 0; i < STALE_WORDS; i++)
    wiped += words[i] == 0;
  CHECK_GE(wiped, 128);
}

/* The assembly below takes hidden pointers, so that the plain ones exist only where it puts them.
 */

static NOINLINE struct group *new_hidden_group(size_t count) {
  struct group *group = new_group();
  for (size_t i = 0; i < count; i++)
    new_witness(group);
  return group;
}

CASE(callee_saved_registers_of_the_collecting_thread) {
  GC_INIT();
  GC_disable();
  struct group *group = new_hidden_group(6);
  GC_enable();
  clear_stack();
  hidden_pointer *next = group->links;
  __asm__ volatile("sub $128, %%rsp; push %%rbp; mov %%rsp, %%rax; and $-16, %%rsp\n"
                   "push %%rax; push %%rax\n"
                   ".irp reg, rbx, rbp, r12, r13, r14, r15\n"
                   "  mov (%0), %%\\reg; not %%\\reg; add $8, %0\n"
                   ".endr\n"
                   "call GC_gcollect@PLT\n"
                   "pop %%rsp; pop %%rbp; add $128, %%rsp"
                   : "+D"(next)
                   :
                   : "rax", "rbx", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "r12", "r13",
                     "r14", "r15", "memory", "cc");
  CHECK_EQ(count_survivors(group), 6);
}

static volatile int spinning;

#define SPIN "movl $1, %1; 1: pause; cmpl $0, %1; jne 1b\n"

static void *spin_with_integer_registers(void *next) {
  __asm__ volatile(".irp reg, rax, rbx, rcx, rdx, rsi, r8, r9, r10, r11, r12, r13, r14, r15\n"
                   "  mov (%0), %%\\reg; not %%\\reg; add $8, %0\n"
                   ".endr\n" SPIN
                   : "+D"(next), "+m"(spinning)
                   :
                   : "rax", "rbx", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "r12", "r13",
                     "r14", "r15", "memory", "cc");
  return NULL;
}

static void *spin_with_vector_registers(void *next) {
  __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                   "  mov (%0), %%rax; not %%rax; add $8, %0\n"
                   "  pinsrq $0, %%rax, %%xmm\\n\n"
                   "  mov (%0), %%rax; not %%rax; add $8, %0\n"
                   "  pinsrq $1, %%rax, %%xmm\\n\n"
                   ".endr\n"
                   "xor %%eax, %%eax\n" SPIN
                   : "+D"(next), "+m"(spinning)
                   :
                   : "rax", VECTOR_REGISTERS, "memory", "cc");
  return NULL;
}

static void *spin_with_upper_vector_halves(void *next) {
  __asm__ volatile(".irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                   "  mov (%0), %%rax; not %%rax; add $8, %0\n"
                   "  vmovq %%rax, %%xmm0\n"
                   "  vinsertf128 $1, %%xmm0, %%ymm\\n, %%ymm\\n\n"
                   ".endr\n"
                   "xor %%eax, %%eax; vmovq %%rax, %%xmm0\n" SPIN "vzeroupper"
                   : "+D"(next), "+m"(spinning)
                   :
                   : "rax", VECTOR_REGISTERS, "memory", "cc");
  return NULL;
}

static void *spin_with_red_zone(void *next) {
  __asm__ volatile(".irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16\n"
                   "  mov (%0), %%rax; not %%rax; add $8, %0\n"
                   "  mov %%rax, -8*\\n(%%rsp)\n"
                   ".endr\n"
                   "xor %%eax, %%eax\n" SPIN
                   : "+D"(next), "+m"(spinning)
                   :
                   : "rax", "memory", "cc");
  return NULL;
}

static void check_spinning_thread_keeps(thread_function *spin, size_t count) {
  GC_INIT();
  GC_disable();
  struct group *group = new_hidden_group(count);
  pthread_t thread = start_thread(spin, group->links);
  while (!spinning)
    sched_yield();
  GC_enable();
  CHECK_KEPT(group);
  spinning = 0;
  join_thread(thread);
}

CASE(integer_registers_of_a_stopped_thread) {
  check_spinning_thread_keeps(spin_with_integer_registers, 13);
}

CASE(vector_registers_of_a_stopped_thread) {
  check_spinning_thread_keeps(spin_with_vector_registers, 32);
  if (__builtin_cpu_supports("avx"))
    check_spinning_thread_keeps(spin_with_upper_vector_halves, 15);
}

CASE(red_zone_of_a_stopped_thread) {
  check_spinning_thread_keeps(spin_with_red_zone, 16);
}

static void *check_stack_base(void *unused UNUSED) {
  struct GC_stack_base found, stored;
  CHECK_EQ(GC_get_stack_base(&found), GC_SUCCESS);
  CHECK(GC_get_my_stackbottom(&stored) != NULL);
  CHECK_GT(found.mem_base, &found);
  CHECK_LT((char *)found.mem_base - (char *)&found, MIB);
  CHECK_GT(stored.mem_base, &stored);
  CHECK_LT((char *)stored.mem_base - (char *)&stored, MIB);
  return NULL;
}

CASE(stack_base_lies_just_above_the_frames) {
  GC_INIT();
  check_stack_base(NULL);
  join_thread(start_thread(check_stack_base, NULL));
  struct GC_stack_base base;
  GC_get_my_stackbottom(&base);
  CHECK_EQ(base.mem_base, GC_stackbottom);
}

static void *compare_with_base(struct GC_stack_base *base, void *outer_frame) {
  CHECK_GT(base->mem_base, __builtin_frame_address(0));
  CHECK_LE(base->mem_base, outer_frame);
  return holders;
}

CASE(call_with_stack_base_gives_a_base_between_the_frames) {
  CHECK_EQ(GC_call_with_stack_base(compare_with_base, __builtin_frame_address(0)), holders);
}

CASE(stack_bottom_can_be_set_before_init) {
  struct GC_stack_base base = {__builtin_frame_address(0)};
  GC_set_stackbottom(NULL, &base);
  GC_INIT();
  struct GC_stack_base stored;
  GC_get_my_stackbottom(&stored);
  CHECK_EQ(stored.mem_base, base.mem_base);
  check_own_frame_is_a_root();
}

static void *set_own_bottom(void *bottom) {
  GC_set_stackbottom(NULL, &(struct GC_stack_base){bottom});
  return NULL;
}

static void *visit_fiber(void *unused UNUSED) {
  struct GC_stack_base own, changed;
  void *handle = GC_get_my_stackbottom(&own);
  char *fiber = new_fiber_stack();
  GC_call_with_alloc_lock(set_own_bottom, fiber);
  CHECK_EQ(GC_get_my_stackbottom(&changed), handle);
  CHECK_EQ(changed.mem_base, fiber);
  call_on_stack(check_own_frame_is_a_root, fiber);
  GC_call_with_alloc_lock(set_own_bottom, own.mem_base);
  munmap(fiber - FIBER_STACK_SIZE, FIBER_STACK_SIZE);
  check_own_frame_is_a_root();
  return NULL;
}

CASE(stack_bottom_follows_a_switch) {
  GC_INIT();
  visit_fiber(NULL);
  join_thread(start_thread(visit_fiber, NULL));
}

static void (*on_signal_stack)(void);

static void handle_signal(int number UNUSED) {
  on_signal_stack();
}

static void run_on_declared_signal_stack(void (*function)(void)) {
  pthread_attr_t attributes;
  void *stack;
  size_t size;
  CHECK_EQ(pthread_getattr_np(pthread_self(), &attributes), 0);
  CHECK_EQ(pthread_attr_getstack(&attributes, &stack, &size), 0);
  stack_t alternate = {.ss_sp = map_memory(FIBER_STACK_SIZE), .ss_size = FIBER_STACK_SIZE};
  CHECK_EQ(sigaltstack(&alternate, NULL), 0);
  GC_register_altstack(stack, size, alternate.ss_sp, alternate.ss_size);
  on_signal_stack = function;
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal, .sa_flags = SA_ONSTACK},
            NULL);
  raise(SIGUSR1);
}

CASE(declared_signal_stack_of_the_collecting_thread) {
  GC_INIT();
  run_on_declared_signal_stack(check_own_frame_is_a_root);
  check_own_frame_is_a_root();
}

static void pause_with_group(void) {
  pause_holding_group(NULL);
}

static struct group *interrupted_group;

static void *pause_on_signal_stack(void *unused UNUSED) {
  void *slots[GROUP_SIZE];
  interrupted_group = hold_in(slots);
  run_on_declared_signal_stack(pause_with_group);
  KEEP_ALIVE(slots);
  return NULL;
}

CASE(declared_signal_stack_of_a_stopped_thread) {
  GC_INIT();
  pthread_t thread = start_paused_thread(pause_on_signal_stack, NULL);
  CHECK_KEPT(stack_group);
  finish_thread(thread);
}

CASE(stack_interrupted_by_a_signal, .tansu_only = "Boehm scans only the signal stack") {
  GC_INIT();
  pthread_t thread = start_paused_thread(pause_on_signal_stack, NULL);
  CHECK_KEPT(interrupted_group);
  finish_thread(thread);
}

static pthread_t corrected_thread;
static void **corrected_top;
static struct group *group_below;

static void correct_stack_pointer(void **stack_pointer, void *thread) {
  CHECK(*stack_pointer != NULL);
  if (corrected_top != NULL && (pthread_t)thread == corrected_thread) {
    CHECK_LT((char *)*stack_pointer - (char *)corrected_top, MIB);
    *stack_pointer = corrected_top;
  }
}

static NOINLINE void leave_group_below(void) {
  void *slots[32 * KIB];
  group_below = hold_in(slots);
  corrected_thread = pthread_self();
  corrected_top = reveal(hide(slots));
}

static void *pause_above_a_group(void *unused UNUSED) {
  leave_group_below();
  clear_stack();
  return only_pause(NULL);
}

CASE(corrector_moves_the_stack_pointer) {
  GC_INIT();
  CHECK(GC_get_sp_corrector() == NULL);
  GC_set_sp_corrector(correct_stack_pointer);
  CHECK(GC_get_sp_corrector() == correct_stack_pointer);
  GC_disable();
  pthread_t thread = start_paused_thread(pause_above_a_group, NULL);
  GC_enable();
  CHECK_KEPT(group_below);
  GC_set_sp_corrector(NULL);
  CHECK_FREED(group_below);
  finish_thread(thread);
}
