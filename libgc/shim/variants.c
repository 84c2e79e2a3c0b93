/* The other ways to allocate. They are here because each may unwind, from a finalizer or the out-of-memory hook. */
#include "slots.h"

#include <errno.h>
#include <string.h>

static size_t plus(size_t size, size_t extra) { return size + extra < size ? SIZE_MAX : size + extra; }

void *GC_malloc_stubborn(size_t size) { return GC_malloc(size); }
void *GC_malloc_kind_global(size_t size, int kind) { return GC_malloc_kind(size, kind); }
void *GC_generic_malloc(size_t size, int kind) { return GC_malloc_kind(size, kind); }
void *GC_generic_malloc_uncollectable(size_t size, int kind) { return GC_malloc_kind(size, kind); }
void *GC_generic_or_special_malloc(size_t size, int kind) { return GC_malloc_kind(size, kind); }

void GC_generic_malloc_many(size_t size, int kind, void **list) {
    tansu_attend_to_finalizers();
    do tansu_allocate_list(size, kind, list);
    while (!*list && tansu_attend_to_finalizers());
    if (*list && tansu_local.sampled) tansu_note_site(*list, size);
    if (!*list && size > TANSU_MAX_SMALL && (*list = GC_oom_fn(size))) GC_NEXT(*list) = NULL;
}

void *GC_malloc_many(size_t size) {
    void *list;
    GC_init(); /* which settles the padding */
    GC_generic_malloc_many(plus(size, tansu_view.padding), TANSU_NORMAL, &list);
    return list;
}

void *GC_memalign(size_t alignment, size_t size) {
    if (alignment & (alignment - 1)) return NULL;
    if (alignment <= TANSU_GRANULE) return GC_malloc(size);
    struct tansu_bin *bin = aligned_bin_for(size, alignment);
    return (bin ? take(bin) : NULL) ?: tansu_allocate_slowly((struct request){.size = size, .alignment = alignment, .kind = TANSU_NORMAL});
}

int GC_posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    void *object = GC_memalign(alignment, size);
    if (object) *result = object;
    return object ? 0 : ENOMEM;
}

static char *fill_string(char *copy, const char *text, size_t length) {
    if (!copy) {
        errno = ENOMEM;
        return NULL;
    }
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

char *GC_strndup(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    return fill_string(GC_malloc_atomic(length + 1), text, length);
}

char *GC_strdup(const char *text) { return text ? GC_strndup(text, PTRDIFF_MAX) : NULL; }

static void *with_first_word(void **object, const void *word) {
    if (object) GC_ptr_store_and_dirty(object, word);
    return object;
}

void *GC_gcj_malloc(size_t size, void *type) { return with_first_word(GC_malloc_kind(size, GC_gcj_kind), type); }

void *GC_gcj_malloc_ignore_off_page(size_t size, void *type) {
    return with_first_word(GC_generic_malloc_ignore_off_page(size, GC_gcj_kind), type);
}

int tansu_finalized_kind;

void *GC_finalized_malloc(size_t size, const struct GC_finalizer_closure *closure) {
    if (!likely(__atomic_load_n(&tansu_finalized_kind, __ATOMIC_ACQUIRE))) GC_init_finalized_malloc();
    /* The tag tells the closure from a free list's link. */
    void **object = with_first_word(GC_malloc_kind(plus(size, sizeof closure), tansu_finalized_kind), (const char *)closure + 1);
    return object ? object + 1 : NULL;
}

int tansu_finalize_by_closure(void *object) {
    uintptr_t word = *(uintptr_t *)object;
    if (word & 1) {
        const struct GC_finalizer_closure *closure = (const void *)(word - 1);
        closure->proc((void **)object + 1, closure->cd);
    }
    return 0;
}

/* A debugging object has a header before it and a guard after it, which does for padding too. */
static void *annotated(size_t size, int kind, bool ignore_off_page, const char *file, int line) {
    size_t total = plus(size, TANSU_DEBUG_HEADER + 2 * sizeof(GC_word) - 1) & -sizeof(GC_word);
    struct tansu_bin *bin = is_immortal(kind) ? NULL : bin_for(total, 0, kind);
    void *object = (bin ? take(bin) : NULL) ?: tansu_allocate_slowly((struct request){total, 0, kind, true, ignore_off_page});
    return tansu_annotate(object, size, file, line);
}

#define DEBUG_ALLOCATOR(name, kind, ignore_off_page) \
    void *name(size_t size, const char *file, int line) { return annotated(size, kind, ignore_off_page, file, line); }

DEBUG_ALLOCATOR(GC_debug_malloc, TANSU_NORMAL, false)
DEBUG_ALLOCATOR(GC_debug_malloc_stubborn, TANSU_NORMAL, false)
DEBUG_ALLOCATOR(GC_debug_malloc_ignore_off_page, TANSU_NORMAL, true)
DEBUG_ALLOCATOR(GC_debug_malloc_atomic, TANSU_POINTER_FREE, false)
DEBUG_ALLOCATOR(GC_debug_malloc_atomic_ignore_off_page, TANSU_POINTER_FREE, true)
DEBUG_ALLOCATOR(GC_debug_malloc_uncollectable, TANSU_UNCOLLECTABLE, false)
DEBUG_ALLOCATOR(GC_debug_malloc_atomic_uncollectable, TANSU_POINTER_FREE_UNCOLLECTABLE, false)

void *GC_debug_generic_or_special_malloc(size_t size, int kind, const char *file, int line) {
    return annotated(size, kind, false, file, line);
}

void *GC_debug_gcj_malloc(size_t size, void *type, const char *file, int line) {
    return with_first_word(annotated(size, GC_gcj_debug_kind, false, file, line), type);
}

char *GC_debug_strndup(const char *text, size_t limit, const char *file, int line) {
    size_t length = strnlen(text, limit);
    return fill_string(GC_debug_malloc_atomic(length + 1, file, line), text, length);
}

char *GC_debug_strdup(const char *text, const char *file, int line) {
    return text ? GC_debug_strndup(text, PTRDIFF_MAX, file, line) : NULL;
}

void *GC_debug_realloc(void *old, size_t size, const char *file, int line) {
    size_t old_size = 0;
    int kind = TANSU_NORMAL;
    if (old && size && !tansu_annotation(old, &old_size, &kind)) return GC_realloc(old, size);
    void *moved = size || !old ? annotated(size, kind, false, file, line) : NULL;
    if (moved && old) memcpy(moved, old, size < old_size ? size : old_size);
    if (moved || !size) GC_debug_free(old);
    return moved;
}

void *GC_debug_malloc_replacement(size_t size) { return GC_debug_malloc(size, "unknown", 0); }
void *GC_debug_realloc_replacement(void *old, size_t size) { return GC_debug_realloc(old, size, "unknown", 0); }
