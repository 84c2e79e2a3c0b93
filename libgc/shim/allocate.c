/* The paths that are too short for a call into Go, and the one that may unwind. */
#include "private.h"

#include <string.h>

/* The calling thread's bin for a size that is already padded, or NULL if the request is not that simple. */
static inline struct tansu_bin *bin_for(size_t size, size_t padding, unsigned kind) {
    struct tansu_thread *self = tansu_local.thread;
    if (!likely(self && size < TANSU_MAX_SMALL)) return NULL;
    size_t size_class = tansu_view.class_of[(size + padding + TANSU_GRANULE - 1) / TANSU_GRANULE];
    if (kind <= TANSU_NORMAL) {
        struct tansu_bin *bin = &self->cache.common[kind][size_class];
        __asm__("" : "+r"(bin)); /* or gcc computes the address once for each field */
        if (!bin) __builtin_unreachable();
        return bin;
    }
    bool counted = kind == TANSU_UNCOLLECTABLE || kind == TANSU_POINTER_FREE_UNCOLLECTABLE;
    if (counted || kind >= TANSU_KINDS || !self->cache.by_kind[kind]) return NULL;
    return &self->cache.by_kind[kind][size_class];
}

static inline void *take(struct tansu_bin *bin) {
    void **first = bin->list;
    if (first) {
        bin->list = *first;
        keep_order();
        *first = NULL;
        return first;
    }
    char *slot = bin->cursor;
    if (!likely(slot != bin->limit)) return NULL;
    bin->cursor = slot + bin->slot_size;
    keep_order();
    if (!slot) __builtin_unreachable();
    return slot;
}

void *tansu_allocate_slowly(struct request r) {
    tansu_attend_to_finalizers();
    do {
        void *object = tansu_allocate(r.size, r.alignment, r.kind, r.unpadded, r.ignore_off_page);
        if (object) return object;
    } while (tansu_attend_to_finalizers());
    return GC_oom_fn(r.size);
}

static __attribute__((noinline)) void *refill(size_t size, int kind, bool ignore_off_page) {
    return tansu_allocate_slowly((struct request){size, 0, kind, false, ignore_off_page});
}

static inline __attribute__((always_inline)) void *allocate(size_t size, int kind, bool ignore_off_page) {
    struct tansu_bin *bin = bin_for(size, tansu_view.padding, kind);
    void *object = bin ? take(bin) : NULL;
    return likely(object) ? object : refill(size, kind, ignore_off_page);
}

void *GC_malloc(size_t size) { return allocate(size, TANSU_NORMAL, false); }
void *GC_malloc_atomic(size_t size) { return allocate(size, TANSU_POINTER_FREE, false); }
void *GC_malloc_ignore_off_page(size_t size) { return allocate(size, TANSU_NORMAL, true); }
void *GC_malloc_atomic_ignore_off_page(size_t size) { return allocate(size, TANSU_POINTER_FREE, true); }
void *GC_malloc_kind(size_t size, int kind) { return allocate(size, kind, false); }
void *GC_generic_malloc_ignore_off_page(size_t size, int kind) { return allocate(size, kind, true); }

/* A typed object ends in words that describe it, which do for padding too. */
static inline void *allocate_typed(size_t size, int kind, const GC_word *tail, size_t tail_size, bool ignore_off_page) {
    size_t total = size + tail_size < size ? SIZE_MAX : size + tail_size;
    struct tansu_bin *bin = bin_for(total, 0, kind);
    char *object = bin ? take(bin) : NULL;
    size_t slot_size = object ? bin->slot_size : 0;
    if (!likely(object)) {
        object = tansu_allocate_slowly((struct request){total, 0, kind, true, ignore_off_page});
        int actual_kind = object ? GC_get_kind_and_size(object, &slot_size) : -1;
        if (actual_kind != kind) return object; /* the out-of-memory hook's */
    }
    /* Last word first: an array's count must not be seen before the rest. */
    for (size_t i = tail_size / sizeof *tail; i-- > 0; keep_order())
        ((GC_word *)(object + slot_size - tail_size))[i] = tail[i];
    return object;
}

void *GC_malloc_explicitly_typed(size_t size, GC_descr layout) {
    return allocate_typed(size, TANSU_TYPED, &layout, sizeof layout, false);
}

void *GC_malloc_explicitly_typed_ignore_off_page(size_t size, GC_descr layout) {
    return allocate_typed(size, TANSU_TYPED, &layout, sizeof layout, true);
}

void *GC_calloc_explicitly_typed(size_t count, size_t element_size, GC_descr layout) {
    size_t size;
    if (__builtin_mul_overflow(count, element_size, &size)) size = SIZE_MAX;
    GC_word array[] = {size ? count : 0, element_size, layout};
    return allocate_typed(size, TANSU_TYPED_ARRAY, array, sizeof array, false);
}

static inline void *allocate_movable(size_t size, int kind, GC_word tag) {
    return allocate_typed(size, kind, &tag, sizeof tag, false);
}

void *tansu_alloc_movable(tansu_layout layout) {
    return likely(layout) ? allocate_movable(layout->size, layout->kind, layout->tag) : tansu_refuse_null_layout();
}

void *tansu_alloc_movable_array(tansu_layout layout, size_t count) {
    size_t size;
    if (!layout) return tansu_refuse_null_layout();
    if (__builtin_mul_overflow(count, layout->size, &size)) size = SIZE_MAX;
    return allocate_movable(size, layout->kind, layout->tag);
}

/* Nothing reads the layout of an object without pointers, so any tag but zero will do. */
void *tansu_alloc_movable_data(size_t size) { return allocate_movable(size, TANSU_MOVABLE_DATA, 1); }

/* The unit in which an object starts exactly at pointer, or NULL. */
static inline const struct tansu_unit *unit_of_object(const void *pointer) {
    uintptr_t offset = (uintptr_t)pointer - tansu_view.base;
    if (offset >= tansu_view.size || offset % TANSU_GRANULE || !tansu_view.states[offset / TANSU_GRANULE]) return NULL;
    const struct tansu_unit *unit = &tansu_view.units[offset >> TANSU_UNIT_SHIFT];
    return unit->size_class ? unit : NULL;
}

/* The calling thread's bin for a small object of a common kind, if it has used that bin. */
static inline struct tansu_bin *bin_of_object(const void *object, int *kind) {
    const struct tansu_unit *unit = unit_of_object(object);
    struct tansu_thread *self = tansu_local.thread;
    if (!likely(unit && self && unit->kind <= TANSU_NORMAL && unit->size_class < TANSU_CLASSES)) return NULL;
    struct tansu_bin *bin = &self->cache.common[*kind = unit->kind][unit->size_class];
    return bin->slot_size ? bin : NULL;
}

int GC_is_heap_ptr(const void *pointer) { return (uintptr_t)pointer - tansu_view.base < tansu_view.size; }

void *GC_base(void *pointer) {
    if (!GC_is_heap_ptr(pointer)) return NULL;
    void *granule = (void *)((uintptr_t)pointer & -TANSU_GRANULE);
    return unit_of_object(granule) ? granule : tansu_base(pointer);
}

size_t GC_size(const void *object) {
    int kind;
    struct tansu_bin *bin = bin_of_object(object, &kind);
    size_t size = bin ? bin->slot_size : 0;
    if (!bin && object) GC_get_kind_and_size(object, &size);
    return size;
}

/* Stores that may overlap spare the smallest slots a call, and a branch on their size. */
static inline void clear_slot(char *slot, size_t size) {
    if (size > 4 * TANSU_GRANULE) {
        memset(slot, 0, size);
        return;
    }
    size_t inner = size > 2 * TANSU_GRANULE ? TANSU_GRANULE : 0;
    char *last = slot + size - TANSU_GRANULE;
    memset(slot, 0, TANSU_GRANULE);
    memset(slot + inner, 0, TANSU_GRANULE);
    memset(last - inner, 0, TANSU_GRANULE);
    memset(last, 0, TANSU_GRANULE);
}

static inline void recycle(void *object, struct tansu_bin *bin, int kind) {
    if (!likely(bin && bin->freed < TANSU_SPILL_AFTER && bin->list != object && !tansu_view.verify)) {
        if (object) tansu_free(object);
        return;
    }
    if (kind == TANSU_NORMAL) clear_slot(object, bin->slot_size);
    *(void **)object = bin->list;
    keep_order();
    bin->list = object;
    bin->freed += bin->slot_size;
}

void GC_free(void *object) {
    int kind = 0;
    struct tansu_bin *bin = bin_of_object(object, &kind);
    recycle(object, bin, kind);
}

void *GC_realloc(void *old, size_t size) {
    if (!old) return GC_malloc(size);
    if (!size) {
        GC_free(old);
        return NULL;
    }
    int kind;
    struct tansu_bin *bin = bin_of_object(old, &kind);
    size_t old_size = bin ? bin->slot_size : tansu_size_to_resize(old, &kind);
    if (old_size > TANSU_MAX_SMALL ? tansu_resize(old, size) : size <= old_size - tansu_view.padding && size + 32 >= old_size / 2) {
        /* Stale pointers must not stay, and a later growth must find zeros. */
        if (kind != TANSU_POINTER_FREE) memset((char *)old + size, 0, GC_size(old) - size);
        return old;
    }
    /* A small object that has grown will probably grow again, and moving it costs more than the room. */
    void *moved = allocate(size > old_size - tansu_view.padding && size <= 256 ? 2 * size : size, kind, false);
    if (moved) {
        memcpy(moved, old, size < old_size ? size : old_size);
        note_write(moved);
        recycle(old, bin, kind);
    }
    return moved;
}
