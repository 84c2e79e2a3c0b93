/* Running on a mapped stack, for clients that tell the collector about their own switches. */
#ifndef FIBER_H
#define FIBER_H

#define FIBER_STACK_SIZE (256 * KIB)

/* Returns the cold end, which is the highest address. */
static UNUSED char *new_fiber_stack(void) {
  return (char *)map_memory(FIBER_STACK_SIZE) + FIBER_STACK_SIZE;
}

#define VECTOR_REGISTERS                                                                   \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
      "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

/* Switches by hand, as language runtimes do: a call of makecontext would tell Tansu about the
 * stack. */
static NOINLINE UNUSED void call_on_stack(void (*function)(void), char *stack_end) {
  __asm__ volatile("mov %%rsp, %%rbx\n\t"
                   "mov %1, %%rsp\n\t"
                   "call *%0\n\t"
                   "mov %%rbx, %%rsp"
                   : "+D"(function), "+S"(stack_end)
                   :
                   : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", VECTOR_REGISTERS,
                     "memory", "cc");
}

#endif
