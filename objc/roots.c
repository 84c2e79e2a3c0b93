/* Which memory outside the heap the collector scans.
 *
 * Scanning all of it is slow and keeps garbage, so that begins only when the program is seen to need it. */
#include "private.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

struct stack {
    const char *start, *end;
};

/* Empty if the system will not say. */
static struct stack own_stack(void) {
    static __thread struct stack stack;
    static __thread bool asked;
    if (!asked) {
        int saved_errno = errno;
        pthread_attr_t attributes;
        size_t size;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, (void **)&stack.start, &size);
            pthread_attr_destroy(&attributes);
            stack.end = stack.start + size;
        }
        asked = true;
        errno = saved_errno;
    }
    return stack;
}

/* The part of the thread's stack that is in use, or nothing on a fiber or a signal stack. */
static struct stack callers_frames(void) {
    struct stack stack = own_stack();
    const char *here = __builtin_frame_address(0);
    return stack.start <= here && here < stack.end ? (struct stack){here, stack.end} : (struct stack){NULL, NULL};
}

bool is_static(const void *address) {
    struct dl_find_object image;
    return _dl_find_object((void *)address, &image) == 0;
}

static int has_thread_local(struct dl_phdr_info *image, size_t size, void *address) {
    for (int i = 0; image->dlpi_tls_data && i < image->dlpi_phnum; i++)
        if (image->dlpi_phdr[i].p_type == PT_TLS) return (uintptr_t)address - (uintptr_t)image->dlpi_tls_data < image->dlpi_phdr[i].p_memsz;
    return false;
}

static bool is_own_thread_local(const void *address) { return dl_iterate_phdr(has_thread_local, (void *)address); }

static bool widened;

static void scan_all_memory(void) {
    tansu_scan_all_memory(1);
    __atomic_store_n(&widened, true, __ATOMIC_RELEASE);
}

void widen_roots(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, scan_all_memory);
}

void cover(const volatile void *slot) {
    if (__atomic_load_n(&widened, __ATOMIC_ACQUIRE)) return;
    const char *address = (const char *)slot;
    struct stack frames = callers_frames();
    if ((address < frames.start || address >= frames.end) && !is_static(address) && !is_own_thread_local(address)) widen_roots();
}

void objc_clear_stack(unsigned long options) {
    enum { SPARE = 32 << 10 }; /* for memset, and for a signal that arrives meanwhile */
    ptrdiff_t wanted = options & OBJC_CLEAR_RESIDENT_STACK ? 1 << 20 : 64 << 10;
    const char *here = callers_frames().start;
    ptrdiff_t room = here ? here - own_stack().start - SPARE : 0;
    if (room <= 0) return;
    char below[room < wanted ? room : wanted];
    explicit_bzero(below, sizeof below);
}
