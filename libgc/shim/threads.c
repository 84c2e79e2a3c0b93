/* The collector's dealings with the thread library and the loader. */
#include "private.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

__thread struct tansu_local tansu_local;

/* enter_amd64.S has this offset. */
_Static_assert(offsetof(struct tansu_local, entry_sp) == 40, "");

extern void *__libc_stack_end;
#pragma GCC visibility push(hidden)
extern char tansu_data_start[], tansu_data_end[], tansu_bss_start[], tansu_bss_end[];
#pragma GCC visibility pop
void _dl_get_tls_static_info(size_t *size, size_t *alignment);
__attribute__((weak)) void *__asan_get_current_fake_stack(void);
__attribute__((weak)) void *__asan_addr_is_in_fake_stack(void *stack, void *address, void **start, void **end);

extern __attribute__((weak)) struct tansu_signalling tansu_malloc_signalling;

static pthread_key_t exit_key;

/* Known unless another thread loaded the library. In a forked child, the first thread's id does not tell. */
static pthread_t main_thread;

static __attribute__((constructor)) void note_main_thread(void) {
    if (!main_thread && gettid() == getpid()) main_thread = pthread_self();
}

void tansu_describe_thread(struct tansu_thread_facts *facts) {
    int saved_errno = errno;
    size_t size, alignment;
    _dl_get_tls_static_info(&size, &alignment);
    pthread_t self = pthread_self();
    note_main_thread();
    /* For the main thread glibc would need procfs. Any other's control block is at the top of its stack. */
    uintptr_t top = self == main_thread ? (uintptr_t)__libc_stack_end : self;
    *facts = (struct tansu_thread_facts){self, top - 1, top, size, 0, true, 0};
    pthread_getcpuclockid(self, &facts->clock);
    pthread_attr_t attributes;
    /* glibc calls malloc with the lock that this takes. */
    if (self != main_thread && !tansu_serves_malloc && pthread_getattr_np(self, &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&facts->stack_start, &size);
        pthread_attr_destroy(&attributes);
        facts->stack_end = facts->stack_start + size;
        facts->stack_grows = false;
    }
    if (__asan_get_current_fake_stack) facts->fake_stack = (uintptr_t)__asan_get_current_fake_stack();
    errno = saved_errno;
}

void tansu_expect_exit(void) { pthread_setspecific(exit_key, &exit_key); }

static void on_thread_exit(void *value) {
    (void)value;
    if (tansu_thread_exiting()) tansu_expect_exit();
}

/* The loader's list is read anew at each collection, so loading needs no care. Naming dlopen
   would draw a warning from every static link. */
void *GC_dlopen(const char *path, int flags) {
    void *(*open_library)(const char *, int) = dlsym(RTLD_DEFAULT, "dlopen");
    return open_library ? open_library(path, flags) : NULL;
}

/* Our handlers and helper threads would outlive a dlclose of a library that holds libgc.a. */
static __attribute__((constructor)) void stay_loaded(void) {
    extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
    extern char tansu_linked_to_stay[] __attribute__((weak, visibility("hidden")));
    bool in_program = (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR);
    Dl_info library;
    if (!in_program && !tansu_linked_to_stay && dladdr(&exit_key, &library))
        GC_dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void tansu_set_up_process(struct tansu_process *process) {
    *process = (struct tansu_process){
        .program_headers = getauxval(AT_PHDR),
        .header_count = getauxval(AT_PHNUM),
        .libraries = (uintptr_t)&_r_debug.r_map,
        .own_data = {(uintptr_t)tansu_data_start, (uintptr_t)tansu_data_end, (uintptr_t)tansu_bss_start, (uintptr_t)tansu_bss_end},
        .single_threaded = &__libc_single_threaded,
        .find_fake_frame = (uintptr_t)__asan_addr_is_in_fake_stack,
    };
    if (&tansu_malloc_signalling) tansu_signalling = &tansu_malloc_signalling;
    if (pthread_key_create(&exit_key, on_thread_exit) || pthread_atfork(tansu_before_fork, tansu_after_fork, tansu_after_fork))
        tansu_abort("tansu: cannot start: the C library has no room for a thread key or a fork handler");
}

/* A helper works on a stack in the collector's own memory, where no scan of all memory finds its stale pointers. */
static void *help(void *marker) {
    enum { STACK_SIZE = 512 << 10 };
    tansu_local.helper = true;
    char *stack = tansu_borrow(STACK_SIZE);
    if (stack) tansu_call_on_stack(tansu_help, stack + STACK_SIZE, marker);
    else tansu_help(marker);
    tansu_give_back(stack, STACK_SIZE);
    tansu_local.helper = false;
    return NULL;
}

int tansu_start_helper(void *marker) {
    int saved_errno = errno;
    pthread_attr_t attributes;
    pthread_t helper;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    bool started = pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0 &&
                   pthread_attr_setstacksize(&attributes, 1 << 20) == 0 && pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                   pthread_create(&helper, &attributes, help, marker) == 0;
    pthread_attr_destroy(&attributes);
    errno = saved_errno;
    return started;
}

static void *run_thread(void *data) {
    struct tansu_launch *launch = data;
    void *(*start)(void *) = launch->start;
    void *result = start(tansu_thread_started(launch, pthread_self()));
    tansu_thread_finished(result);
    return result;
}

int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes) pthread_attr_getdetachstate(attributes, &state);
    struct tansu_launch *launch = tansu_new_launch(start, argument, state == PTHREAD_CREATE_JOINABLE);
    if (!launch) return EAGAIN;
    int error = pthread_create(thread, attributes, run_thread, launch);
    /* A detached thread may have freed the memory that thread points to by now, and needs no name. */
    tansu_launched(launch, !error, !error && state == PTHREAD_CREATE_JOINABLE ? *thread : 0);
    return error;
}

int GC_pthread_join(pthread_t thread, void **result) {
    struct tansu_launch *launch = tansu_hold_launch(thread);
    int error = pthread_join(thread, result);
    tansu_release_launch(launch, !error);
    return error;
}

int GC_pthread_detach(pthread_t thread) {
    struct tansu_launch *launch = tansu_hold_launch(thread);
    int error = pthread_detach(thread);
    tansu_release_launch(launch, !error);
    return error;
}

void GC_pthread_exit(void *result) {
    tansu_thread_finished(result);
    pthread_exit(result);
}

/* A cancelled thread can be stopped like any other. */
int GC_pthread_cancel(pthread_t thread) { return pthread_cancel(thread); }

int GC_pthread_sigmask(int how, const sigset_t *set, sigset_t *old_set) {
    sigset_t without_ours;
    if (set && how != SIG_UNBLOCK) {
        without_ours = *set;
        sigdelset(&without_ours, GC_get_suspend_signal());
        set = &without_ours;
    }
    return pthread_sigmask(how, set, old_set);
}
