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
struct tansu_signalling tansu_own_signalling, *tansu_signalling = &tansu_own_signalling;
struct tansu_errand tansu_errand;

#pragma GCC visibility push(hidden)
long tansu_resume_wait(const sigset_t *mask, void **retry, long call, const long *arguments);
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
    /* A helper is needed for the marking, and holds none of the program's pointers. */
    if (!__atomic_compare_exchange_n(&self->stop, &asked, tansu_local.helper ? TANSU_RUNNING : TANSU_PARKED, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return;
    call_kernel(SYS_futex, &self->stop, FUTEX_WAKE_PRIVATE, 1);
    for (;;) {
        uint32_t resumes = __atomic_load_n(&tansu_resumes, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&self->stop, __ATOMIC_SEQ_CST) != TANSU_PARKED) return;
        call_kernel(SYS_futex, &tansu_resumes, FUTEX_WAIT_PRIVATE, resumes);
    }
}

/* Free Pascal makes every system call through a stub with a frame, whose caller has just loaded the number into edi. */
static long call_of_pascal_stub(const uint8_t *call, const greg_t *registers) {
    /* push %rbp; mov %rsp,%rbp; lea -16(%rsp),%rsp; mov %rdi,%rax */
    static const uint8_t prologue[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x8d, 0x64, 0x24, 0xf0, 0x48, 0x89, 0xf8};
    enum { reach = 32, frame = 16, load_edi = 0xbf, near_call = 0xe8, instruction_size = 5 };
    if (registers[REG_RBP] != registers[REG_RSP] + frame) return -1;
    const uint8_t *stub = call - sizeof prologue;
    while (stub >= call - reach && __builtin_memcmp(stub, prologue, sizeof prologue) != 0) stub--;
    if (stub < call - reach) return -1;
    const uint8_t *caller = ((const uint8_t *const *)registers[REG_RBP])[1] - instruction_size, *load = caller - instruction_size;
    return caller[0] == near_call && load[0] == load_edi && load[3] == 0 && load[4] == 0 ? load[1] | load[2] << 8 : -1;
}

/* The number of the system call that has just failed with EINTR, or -1. The kernel does not
   pass it on, but a C library loads it into eax a few instructions before. */
static long interrupted_call(const greg_t *registers) {
    enum { reach = 16, page = 4096, load_eax = 0xb8, load_size = 5 };
    const uint8_t *call = (const uint8_t *)registers[REG_RIP] - 2;
    if (registers[REG_RAX] != -EINTR || registers[REG_RCX] != registers[REG_RIP] || call[0] != 0x0f || call[1] != 0x05) return -1;
    for (const uint8_t *load = call - load_size; load >= call - reach && (uintptr_t)load / page == (uintptr_t)call / page; load--)
        if (load[0] == load_eax && load[2] <= 1 && load[3] == 0 && load[4] == 0) return load[1] | load[2] << 8;
    return call_of_pascal_stub(call, registers);
}

enum resumption {
    CANNOT_RESUME, /* A wait that was given a signal mask is waiting for EINTR, and must get it. */
    BY_KERNEL,     /* Only it knows what is left of the timeout, and it forgets at the return from a handler. */
    BY_REPEATING,
    BY_DEADLINE, /* Nobody knows what is left, unless the watcher saw the wait begin. */
};

int tansu_can_resume(long call, const long *arguments) {
    switch (call) {
    case SYS_poll:
    case SYS_nanosleep:
    case SYS_restart_syscall: return BY_KERNEL;
    case SYS_clock_nanosleep: return arguments[1] & TIMER_ABSTIME ? BY_REPEATING : BY_KERNEL;
    case SYS_select:
    case SYS_pause: return BY_REPEATING;
    case SYS_pselect6: return arguments[5] && *(const long *)arguments[5] ? CANNOT_RESUME : BY_REPEATING;
    case SYS_ppoll: return arguments[3] ? CANNOT_RESUME : BY_REPEATING;
    case SYS_futex:
        if ((arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT) return BY_KERNEL;
        return (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ? BY_REPEATING : CANNOT_RESUME;
    case SYS_epoll_pwait:
    case SYS_epoll_wait:
        if (call == SYS_epoll_pwait && arguments[4]) return CANNOT_RESUME;
        return (int)arguments[3] < 0 ? BY_REPEATING : BY_DEADLINE;
    }
    return CANNOT_RESUME;
}

static bool program_has_signal_waiting(const ucontext_t *context) {
    const uint64_t glibcs_own = 3ull << 31;
    uint64_t pending;
    call_kernel(SYS_rt_sigpending, &pending, sizeof pending, 0);
    return pending & ~*(const uint64_t *)&context->uc_sigmask & ~glibcs_own;
}

static long milliseconds_left(long timeout, int64_t since) {
    struct timespec now;
    call_kernel(SYS_clock_gettime, (void *)CLOCK_MONOTONIC, (long)&now, 0);
    long left = timeout - (now.tv_sec * 1000000000 + now.tv_nsec - since) / 1000000;
    return left > 0 ? left : 0;
}

/* Goes on with the wait that the signal cut short, so that the program never knows. Since is when it began, or 0. */
static void resume_wait(ucontext_t *context, long call, int64_t since) {
    greg_t *registers = context->uc_mcontext.gregs;
    const char *at = (const char *)registers[REG_RIP];
    if (at >= tansu_resume_wait_start && (at < tansu_resume_wait_end || (at == tansu_resume_wait_end && registers[REG_RAX] == -EINTR)))
        __builtin_longjmp((void **)registers[REG_R8], 1); /* back to an earlier handler's wait, without a return */
    long arguments[] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10], registers[REG_R8], registers[REG_R9]};
    enum resumption how = tansu_can_resume(call, arguments);
    if (how == BY_KERNEL || (how == BY_DEADLINE && since)) {
        void *retry[5];
        __builtin_setjmp(retry);
        if (how == BY_DEADLINE) arguments[3] = milliseconds_left((int)registers[REG_R10], since);
        registers[REG_RAX] = tansu_resume_wait(&context->uc_sigmask, retry, how == BY_KERNEL ? SYS_restart_syscall : SYS_epoll_wait, arguments);
    } else if (how == BY_REPEATING && !program_has_signal_waiting(context)) {
        registers[REG_RAX] = call;
        registers[REG_RIP] -= 2;
    }
}

/* Runs the watcher's errand, if the thread is still in the wait that the watcher saw. */
static void run_errand(struct tansu_thread *self, ucontext_t *context) {
    struct tansu_errand *errand = &tansu_errand;
    const greg_t *registers = context->uc_mcontext.gregs;
    bool cut_short = registers[REG_RIP] == errand->pc && registers[REG_RAX] == -EINTR;
    bool restarting = registers[REG_RIP] == errand->pc - 2 && registers[REG_RAX] == errand->call;
    bool waiting = (cut_short || restarting) && registers[REG_RSP] == errand->sp && registers[REG_RDI] == errand->arguments[0];
    long call = waiting && cut_short ? errand->call : interrupted_call(registers);
    int64_t since = waiting ? errand->waiting_since : 0;
    uint32_t sent = TANSU_ERRAND_SENT;
    if (__atomic_compare_exchange_n(&errand->state, &sent, TANSU_ERRAND_TAKEN, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        if (waiting && self && !self->busy) {
            int saved_errno = errno;
            self->context = context;
            tansu_call_on_stack(tansu_run_errand, errand->stack_top, self);
            errno = saved_errno;
        }
        __atomic_store_n(&errand->state, TANSU_NO_ERRAND, __ATOMIC_SEQ_CST);
        call_kernel(SYS_futex, &errand->state, FUTEX_WAKE_PRIVATE, 1);
    }
    resume_wait(context, call, since);
}

/* The collector's signals name their handler in the field for an error number. */
static bool is_for(const void *handler, const siginfo_t *info) {
    return handler && info->si_code == SI_QUEUE && info->si_errno == (int)((uintptr_t)handler | 1);
}

static void pass_on(int signal, siginfo_t *info, void *context) {
    void *handler = tansu_signalling->displaced.handler;
    for (size_t i = 0; i < 2; i++)
        if (is_for(tansu_signalling->handlers[i], info)) handler = tansu_signalling->handlers[i];
    if (handler != SIG_DFL && handler != SIG_IGN) ((void (*)(int, siginfo_t *, void *))handler)(signal, info, context);
}

/* The signal's value is the errand, a stranger's record, or NULL for a known thread. */
void tansu_handle_stop_signal(int signal, void *details, void *context) {
    siginfo_t *info = details;
    struct tansu_thread *self = info->si_value.sival_ptr ?: tansu_local.thread;
    if (!is_for(tansu_handle_stop_signal, info)) {
        pass_on(signal, info, context);
    } else if (info->si_value.sival_ptr == &tansu_errand) {
        run_errand(tansu_local.thread, context);
    } else if (self && self->busy) {
        self->deferred = true;
    } else if (self) {
        __atomic_store_n(&self->signalled, false, __ATOMIC_SEQ_CST);
        park(self, context);
        resume_wait(context, interrupted_call(((ucontext_t *)context)->uc_mcontext.gregs), 0);
    }
}
