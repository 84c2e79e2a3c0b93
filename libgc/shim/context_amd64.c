/* Replaces the C library's makecontext, to learn of fibers. A static program could not reach the original. */
#include "private.h"

#include <stdarg.h>
#include <stdlib.h>
#include <ucontext.h>

__attribute__((visibility("hidden"))) void tansu_leave_context(void);

__attribute__((visibility("hidden"))) void tansu_follow_context(const ucontext_t *successor) {
    exit(successor ? setcontext(successor) : 0);
}

/* Weak, so that a program with its own can still link. */
__attribute__((weak)) void makecontext(ucontext_t *context, void (*function)(void), int count, ...) {
    static const int argument_registers[] = {REG_RDI, REG_RSI, REG_RDX, REG_RCX, REG_R8, REG_R9};
    enum { in_registers = sizeof argument_registers / sizeof *argument_registers };
    tansu_notice_context(context->uc_stack.ss_sp, context->uc_stack.ss_size);

    uintptr_t top = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    greg_t *on_stack = (greg_t *)((top - (count > in_registers ? count - in_registers + 1 : 1) * sizeof(greg_t)) & -16);
    greg_t *registers = context->uc_mcontext.gregs;
    on_stack[-1] = (greg_t)tansu_leave_context;
    registers[REG_RSP] = (greg_t)&on_stack[-1];
    registers[REG_RIP] = (greg_t)function;
    registers[REG_RBX] = (greg_t)context->uc_link;

    va_list arguments;
    va_start(arguments, count);
    for (int i = 0; i < count; i++)
        *(i < in_registers ? &registers[argument_registers[i]] : &on_stack[i - in_registers]) = va_arg(arguments, greg_t);
    va_end(arguments);
}
