/* The exported variables, and the hooks' default values. A program may hold its own copy of any of
   these, which the loader then makes ours too. */
#include "private.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char tansu_version_text[] = TANSU_VERSION;
int tansu_output_fd = STDOUT_FILENO, tansu_error_fd = STDERR_FILENO, tansu_log_fd = STDERR_FILENO;
bool tansu_log_collections, tansu_loop_on_abort;

__attribute__((weak)) bool tansu_serves_malloc;
size_t tansu_quick_limit;
bool tansu_pointers_left;

#define PRINTER(name, fd)                    \
    void name(const char *format, ...) {     \
        int saved_errno = errno;             \
        va_list arguments;                   \
        va_start(arguments, format);         \
        print(fd, format, arguments);        \
        va_end(arguments);                   \
        errno = saved_errno;                 \
    }

/* Without malloc or a point of cancellation, since the lock may be held and the world stopped. */
static void print(int fd, const char *format, va_list arguments) {
    char text[1024];
    int length = vsnprintf(text, sizeof text, format, arguments);
    if (length > 0) tansu_write(fd, text);
}

PRINTER(GC_printf, tansu_output_fd)
PRINTER(GC_err_printf, tansu_error_fd)
PRINTER(GC_log_printf, tansu_log_fd)

void tansu_default_warn(char *format, uintptr_t argument) { GC_err_printf(format, argument); }

void GC_ignore_warn_proc(char *format, GC_word argument) {
    if (tansu_log_collections) tansu_default_warn(format, argument);
}

void tansu_default_abort(const char *message) {
    if (message) dprintf(STDERR_FILENO, "%s\n", message);
    while (tansu_loop_on_abort) pause();
}

void tansu_abort(const char *message) {
    GC_on_abort(message);
    abort();
}

void GC_abort_on_oom(void) {
    GC_err_printf("tansu: there is not enough memory for an allocation\n");
    GC_on_abort(NULL);
    exit(EXIT_FAILURE);
}

char *tansu_getenv(const char *name) { return secure_getenv(name); }

static void collect_if_finding_leaks(void) {
    if (GC_find_leak) GC_gcollect();
}

void tansu_collect_at_exit(void) { atexit(collect_if_finding_leaks); }

int tansu_never_stop(void) { return 0; }

static void *give_null(size_t size) {
    (void)size;
    return NULL;
}

/* Clients chain to this one. Tansu scans the threads after the hook, whatever it does. */
static void push_nothing(void) {}

int GC_all_interior_pointers = 1, GC_java_finalization = 1, GC_full_freq = 19;
int GC_dont_expand, GC_dont_gc, GC_dont_precollect, GC_finalize_on_demand, GC_find_leak, GC_no_dls;
int GC_gcj_debug_kind, GC_gcj_kind, GC_parallel, GC_use_entire_heap;
GC_word GC_free_space_divisor = 3, GC_gc_no, GC_max_retries, GC_non_gc_bytes;
unsigned long GC_time_limit = GC_TIME_UNLIMITED;
const size_t GC_debug_header_size = TANSU_DEBUG_HEADER;
void *GC_least_plausible_heap_addr = (void *)UINTPTR_MAX, *GC_greatest_plausible_heap_addr;
char *GC_stackbottom;

GC_oom_func GC_oom_fn = give_null;
GC_abort_func GC_on_abort = tansu_default_abort;
GC_push_other_roots_proc GC_push_other_roots = push_nothing;
GC_finalizer_notifier_proc GC_finalizer_notifier;
GC_on_heap_resize_proc GC_on_heap_resize;

void (*GC_same_obj_print_proc)(void *, void *) = tansu_fail_same_object;
void (*GC_is_valid_displacement_print_proc)(void *) = tansu_fail_displacement;
void (*GC_is_visible_print_proc)(void *) = tansu_fail_visible;

/* Old C++ allocators keep lists from GC_generic_malloc_many here. Each collection empties them. */
void *tansu_free_lists[TANSU_POINTER_FREE_UNCOLLECTABLE + 1][TANSU_FREE_LISTS];
void **const GC_aobjfreelist_ptr = tansu_free_lists[TANSU_POINTER_FREE];
void **const GC_objfreelist_ptr = tansu_free_lists[TANSU_NORMAL];
void **const GC_uobjfreelist_ptr = tansu_free_lists[TANSU_UNCOLLECTABLE];
void **const GC_auobjfreelist_ptr = tansu_free_lists[TANSU_POINTER_FREE_UNCOLLECTABLE];

/* Boehm's private state, which only has to exist. */
GC_word GC_arrays[1];
