/* The paths that are too short for a call into Go, and the one that may unwind. */
#include "slots.h"

void *tansu_allocate_slowly(struct request r) {
    tansu_attend_to_finalizers();
    do {
        void *object = tansu_allocate(r.size, r.alignment, r.kind, r.unpadded, r.ignore_off_page);
        if (object && tansu_local.sampled) tansu_note_site(object, r.size);
        if (object) return object;
    } while (tansu_attend_to_finalizers());
    return GC_oom_fn(r.size);
}

__attribute__((noinline)) void *tansu_refill(size_t size, int kind, bool ignore_off_page) {
    return tansu_allocate_slowly((struct request){size, 0, kind, false, ignore_off_page});
}

void *GC_malloc(size_t size) { return allocate(size, TANSU_NORMAL, false); }
void *GC_malloc_atomic(size_t size) { return allocate(size, TANSU_POINTER_FREE, false); }
void *GC_malloc_ignore_off_page(size_t size) { return allocate(size, TANSU_NORMAL, true); }
void *GC_malloc_atomic_ignore_off_page(size_t size) { return allocate(size, TANSU_POINTER_FREE, true); }
void *GC_malloc_uncollectable(size_t size) { return allocate(size, TANSU_UNCOLLECTABLE, false); }
void *GC_malloc_atomic_uncollectable(size_t size) { return allocate(size, TANSU_POINTER_FREE_UNCOLLECTABLE, false); }
void *GC_malloc_kind(size_t size, int kind) { return allocate(size, kind, false); }
void *GC_generic_malloc_ignore_off_page(size_t size, int kind) { return allocate(size, kind, true); }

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

int GC_is_heap_ptr(const void *pointer) { return is_in_heap(pointer); }

/* This is Heap.SlotOffset, which takes less time than a call into Go. */
void *GC_base(void *pointer) {
    if (!GC_is_heap_ptr(pointer)) return NULL;
    uintptr_t offset = (uintptr_t)pointer - tansu_view.base;
    const struct tansu_unit *unit = &tansu_view.units[offset >> TANSU_UNIT_SHIFT];
    uintptr_t block = ((offset >> TANSU_UNIT_SHIFT) - unit->length * (unit->flags & TANSU_CONTINUATION)) << TANSU_UNIT_SHIFT;
    const struct tansu_class *slots = &tansu_view.classes[unit->size_class];
    uintptr_t start = ((offset - block) * slots->inverse >> TANSU_INVERSE_SHIFT) * slots->size;
    return start < slots->end ? (void *)(tansu_view.base + block + start) : NULL;
}

size_t GC_size(const void *object) { return size_of_object(object); }

static inline void recycle(void *object, struct tansu_bin *bin, int kind) {
    if (!likely(can_recycle(object, bin))) {
        if (object) tansu_free(object);
        return;
    }
    if (is_immortal(kind)) add_to(&GC_non_gc_bytes, -(size_t)bin->slot_size);
    if (kind == TANSU_NORMAL || kind == TANSU_UNCOLLECTABLE) clear_slot(object, bin->slot_size);
    push(object, bin);
}

void GC_free(void *object) {
    int kind = 0;
    struct tansu_bin *bin = bin_of_object(object, TANSU_POINTER_FREE_UNCOLLECTABLE, &kind);
    recycle(object, bin, kind);
}

void *GC_realloc(void *old, size_t size) {
    if (!old) return GC_malloc(size);
    if (!size) {
        GC_free(old);
        return NULL;
    }
    int kind;
    struct tansu_bin *bin = bin_of_object(old, TANSU_POINTER_FREE_UNCOLLECTABLE, &kind);
    size_t old_size = bin ? bin->slot_size : tansu_size_to_resize(old, &kind);
    if (old_size > TANSU_MAX_SMALL ? tansu_resize(old, size) : size <= old_size - tansu_view.padding && size + 32 >= old_size / 2) {
        /* Stale pointers must not stay, and a later growth must find zeros. */
        if (kind != TANSU_POINTER_FREE) memset((char *)old + size, 0, (bin ? old_size : GC_size(old)) - size);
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
