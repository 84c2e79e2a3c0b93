/* glibc's allocation family, on a collector of its own. */
#include "malloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_memalign(size_t alignment, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);
int __cxa_atexit(void (*handler)(void), void *argument, void *library);

enum { PAGE = 4096, PADDING = 1 };

bool tansu_serves_malloc = true;
struct tansu_signalling tansu_malloc_signalling;

static bool loaded;

static __attribute__((constructor)) void note_loading(void) {
    loaded = true;
    tansu_adopt_thread(); /* which starts the collector while the standard error is still the first one */
    /* A handler that is this early, and no library's, runs after every destructor. */
    __cxa_atexit(tansu_process_exiting, NULL, NULL);
}

/* glibc serves the calls made before it has set up the environment, from inside the collector, and by a
   thread on its way out. Its memory is a root like any other. */
static bool can_serve(void) { return (loaded || environ) && !tansu_local.entry_sp && !tansu_local.exited; }

static __attribute__((noinline)) void *allocate_slowly(size_t size, size_t alignment) {
    if (!can_serve()) {
        void *block = __libc_memalign(alignment, size);
        return block ? memset(block, 0, size) : NULL;
    }
    uintptr_t *block = tansu_allocate_block(size, alignment);
    if (!block) {
        errno = ENOMEM;
        return NULL;
    }
    if (size < TANSU_MAX_SMALL) block[1] = 0;
    if (!likely(tansu_quick_limit && !tansu_local.sampled)) tansu_note_site(block, size);
    return block;
}

/* Blocks are always cleared, since stale pointers in them would keep leaks alive. */
static inline void *allocate_aligned(size_t size, size_t alignment) {
    struct tansu_bin *bin = !likely(size < tansu_quick_limit) ? NULL : alignment ? aligned_bin_for(size, alignment) : bin_for(size, PADDING, TANSU_NORMAL);
    uintptr_t *block = bin ? take(bin) : NULL;
    if (!likely(block)) return allocate_slowly(size, alignment);
    block[1] = 0;
    return block;
}

static inline void *allocate_block(size_t size) { return allocate_aligned(size, 0); }

static inline size_t product(size_t count, size_t size) { return __builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size; }

void *malloc(size_t size) { return allocate_block(size); }
void *calloc(size_t count, size_t size) { return allocate_block(product(count, size)); }

static __attribute__((noinline)) void free_slowly(uintptr_t *block) {
    if (!is_in_heap(block)) {
        __libc_free(block);
    } else if (!tansu_local.entry_sp) { /* or else a collection will find it */
        const struct tansu_unit *unit = unit_of_object(block);
        tansu_free_block(block, unit && unit->size_class < TANSU_CLASSES && block[1] == tansu_view.freed_mark);
    }
}

static inline void free_block(uintptr_t *block) {
    int kind = 0;
    struct tansu_bin *bin = bin_of_object(block, TANSU_NORMAL, &kind);
    if (likely(can_recycle(block, bin) && block[1] != tansu_view.freed_mark)) {
        clear_slot((char *)block, bin->slot_size);
        block[1] = tansu_view.freed_mark;
        push(block, bin);
    } else if (block) {
        free_slowly(block);
    }
}

void free(void *block) { free_block(block); }

static size_t usable_size(void *block) {
    size_t size = size_of_object(block), unusable = tansu_quick_limit ? PADDING : sizeof(uintptr_t);
    return size ? size - unusable : 0;
}

size_t malloc_usable_size(void *block) {
    static size_t (*glibcs)(void *);
    if (!block || is_in_heap(block)) return usable_size(block);
    if (!glibcs) glibcs = dlsym(RTLD_NEXT, "malloc_usable_size");
    return glibcs(block);
}

void *realloc(void *old, size_t size) {
    if (!old) return allocate_block(size);
    if (!is_in_heap(old)) return __libc_realloc(old, size);
    if (!size) {
        free_block(old);
        return NULL;
    }
    if (!likely(unit_of_object(old))) tansu_size_to_resize(old, &(int){0}); /* which aborts */
    size_t room = usable_size(old);
    if (size <= room && size + 32 >= room / 2) return tansu_quick_limit ? old : tansu_renote_site(old, size);
    if (room > TANSU_MAX_SMALL && tansu_quick_limit && can_serve() && tansu_resize(old, size)) return old;
    /* Without room to spare, large blocks that take turns to grow would be copied at every step. */
    size_t roomy = size > room && size > TANSU_MAX_SMALL && size < room + room / 4 ? room + room / 4 : size;
    void *moved = allocate_block(roomy);
    if (!moved && (roomy == size || !(moved = allocate_block(size)))) return NULL;
    memcpy(moved, old, size < room ? size : room);
    free_block(old);
    return roomy == size || tansu_quick_limit ? moved : tansu_renote_site(moved, size);
}

void *reallocarray(void *old, size_t count, size_t size) { return realloc(old, product(count, size)); }

void *memalign(size_t alignment, size_t size) {
    if (alignment <= TANSU_GRANULE) return allocate_block(size);
    if (alignment > SIZE_MAX / 2 + 1) {
        errno = EINVAL;
        return NULL;
    }
    return allocate_aligned(size, (size_t)2 << (63 - __builtin_clzl(alignment - 1)));
}

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }
void *valloc(size_t size) { return memalign(PAGE, size); }
void *pvalloc(size_t size) { return memalign(PAGE, product(size / PAGE + (size % PAGE != 0), PAGE)); }

int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    void *block = memalign(alignment, size);
    if (block) *result = block;
    return block ? 0 : ENOMEM;
}

int malloc_trim(size_t kept) {
    (void)kept;
    return can_serve() && tansu_trim();
}
