/* The handler in which a thread waits while the world is stopped. internal/threads has the protocol. */
#include "private.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

uint32_t tansu_resumes;
struct tansu_action tansu_displaced_action;

#pragma GCC visibility push(hidden)
long tansu_resume_wait(const sigset_t *mask, void **retry);
extern const char tansu_resume_wait_start[], tansu_resume_wait_end[];
#pragma GCC visibility pop

/* Not libc's, whose first call would run the loader on what may be a very small stack. */
static void call_kernel(long number, const void *first, long second, long third) {
    register long fourth __asm__("r10") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(fourth) : "rcx", "r11", "memory");
}

static void park(struct tansu_thread *self, ucontext_t *context) {
    uint32_t asked = TANSU_ASKED;
    self->context = context;
    if (!__atomic_compare_exchange_n(&self->stop, &asked, TANSU_PARKED, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return;
    call_kernel(SYS_futex, &self->stop, FUTEX_WAKE_PRIVATE, 1);
    for (;;) {
        uint32_t resumes = __atomic_load_n(&tansu_resumes, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&self->stop, __ATOMIC_SEQ_CST) != TANSU_PARKED) return;
        call_kernel(SYS_futex, &tansu_resumes, FUTEX_WAIT_PRIVATE, resumes);
    }
}

/* The number of the system call that has just failed with EINTR, or -1. The kernel does not
   pass it on, but a C library loads it into eax a few instructions before. */
static long interrupted_call(const greg_t *registers) {
    enum { reach = 16, page = 4096, load_eax = 0xb8, load_size = 5 };
    const uint8_t *call = (const uint8_t *)registers[REG_RIP] - 2;
    if (registers[REG_RAX] != -EINTR || registers[REG_RCX] != registers[REG_RIP] || call[0] != 0x0f || call[1] != 0x05) return -1;
    for (const uint8_t *load = call - load_size; load >= call - reach && (uintptr_t)load / page == (uintptr_t)call / page; load--)
        if (load[0] == load_eax && load[2] <= 1 && load[3] == 0 && load[4] == 0) return load[1] | load[2] << 8;
    return -1;
}

/* For a relative timeout, only the kernel knows how much is left, and it forgets at the return from a handler. */
static bool kernel_can_resume(long call, const greg_t *registers) {
    return call == SYS_poll || call == SYS_nanosleep || (call == SYS_clock_nanosleep && !(registers[REG_RSI] & TIMER_ABSTIME));
}

/* These can simply be made again. One that was given a signal mask is waiting for EINTR, and must get it. */
static bool can_repeat(long call, const greg_t *registers) {
    const greg_t *pselect_mask = (const greg_t *)registers[REG_R9];
    bool untimed_epoll = (int)registers[REG_R10] < 0;
    return call == SYS_select || call == SYS_clock_nanosleep || (call == SYS_pselect6 && (!pselect_mask || !*pselect_mask)) ||
           (call == SYS_ppoll && !registers[REG_R10]) || (call == SYS_epoll_wait && untimed_epoll);
}

static bool program_has_signal_waiting(const ucontext_t *context) {
    const uint64_t glibcs_own = 3ull << 31;
    uint64_t pending;
    call_kernel(SYS_rt_sigpending, &pending, sizeof pending, 0);
    return pending & ~*(const uint64_t *)&context->uc_sigmask & ~glibcs_own;
}

/* Goes on with the wait that the signal cut short, so that the program never knows. */
static void resume_wait(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    const char *at = (const char *)registers[REG_RIP];
    if (at >= tansu_resume_wait_start && (at < tansu_resume_wait_end || (at == tansu_resume_wait_end && registers[REG_RAX] == -EINTR)))
        __builtin_longjmp((void **)registers[REG_R8], 1); /* back to an earlier handler's wait, without a return */
    long call = interrupted_call(registers);
    if (kernel_can_resume(call, registers)) {
        void *retry[5];
        __builtin_setjmp(retry);
        registers[REG_RAX] = tansu_resume_wait(&context->uc_sigmask, retry);
    } else if (can_repeat(call, registers) && !program_has_signal_waiting(context)) {
        registers[REG_RAX] = call;
        registers[REG_RIP] -= 2;
    }
}

static void pass_on(int signal, siginfo_t *info, void *context) {
    void *handler = tansu_displaced_action.handler;
    if (handler != SIG_DFL && handler != SIG_IGN) ((void (*)(int, siginfo_t *, void *))handler)(signal, info, context);
}

void tansu_handle_stop_signal(int signal, void *details, void *context) {
    siginfo_t *info = details;
    struct tansu_thread *self = tansu_local.thread;
    if (info->si_code != SI_QUEUE || info->si_value.sival_ptr != &tansu_displaced_action) {
        pass_on(signal, info, context);
    } else if (self && self->busy) {
        self->deferred = true;
    } else if (self) {
        __atomic_store_n(&self->signalled, false, __ATOMIC_SEQ_CST);
        park(self, context);
        resume_wait(context);
    }
}
