/* Taking slots from the calling thread's bins, and giving them back. */
#ifndef TANSU_SLOTS_H
#define TANSU_SLOTS_H

#include "private.h"

#include <string.h>

static inline bool is_immortal(unsigned kind) { return kind == TANSU_UNCOLLECTABLE || kind == TANSU_POINTER_FREE_UNCOLLECTABLE; }

/* The calling thread's bin for a size, or NULL if the request is not that simple. */
static inline struct tansu_bin *bin_for(size_t size, size_t padding, unsigned kind) {
    struct tansu_thread *self = tansu_local.thread;
    if (!likely(self && kind < TANSU_KINDS)) return NULL;
    struct tansu_bin *bins = kind <= TANSU_NORMAL ? self->cache.common[kind] : self->cache.by_kind[kind], *bin;
    if (kind > TANSU_NORMAL && !bins) return NULL;
    /* The table would double the time from the size to the object. */
    size_t last_byte = size + padding - 1;
    if (likely(last_byte < TANSU_EVEN_CLASSES_END))
        bin = (struct tansu_bin *)((char *)(bins + 1) + (last_byte & -TANSU_GRANULE) * (sizeof *bin / TANSU_GRANULE));
    else if (size < TANSU_MAX_SMALL)
        bin = &bins[tansu_view.class_of[(size + padding + TANSU_GRANULE - 1) / TANSU_GRANULE]];
    else
        return NULL;
    __asm__("" : "+r"(bin)); /* or gcc computes the address once for each field */
    if (!bin) __builtin_unreachable();
    return bin;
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

static inline __attribute__((always_inline)) void *allocate(size_t size, int kind, bool ignore_off_page) {
    struct tansu_bin *bin = bin_for(size, is_immortal(kind) ? 0 : tansu_view.padding, kind);
    void *object = bin ? take(bin) : NULL;
    if (object && is_immortal(kind)) add_to(&GC_non_gc_bytes, bin->slot_size);
    return likely(object) ? object : tansu_refill(size, kind, ignore_off_page);
}

/* Slots whose size is a multiple of an alignment have that alignment. */
static inline struct tansu_bin *aligned_bin_for(size_t size, size_t alignment) {
    if (size >= TANSU_MAX_SMALL || alignment > 1 << TANSU_UNIT_SHIFT) return NULL;
    return bin_for(((size + tansu_view.padding ?: 1) + alignment - 1) & -alignment, 0, TANSU_NORMAL);
}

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

static inline bool is_in_heap(const void *pointer) { return (uintptr_t)pointer - tansu_view.base < tansu_view.size; }

/* The unit in which an object starts exactly at pointer, or NULL. */
static inline const struct tansu_unit *unit_of_object(const void *pointer) {
    uintptr_t offset = (uintptr_t)pointer - tansu_view.base;
    if (offset >= tansu_view.size || offset % TANSU_GRANULE || !tansu_view.states[offset / TANSU_GRANULE]) return NULL;
    const struct tansu_unit *unit = &tansu_view.units[offset >> TANSU_UNIT_SHIFT];
    return unit->size_class ? unit : NULL;
}

/* The calling thread's bin for a small object of a kind up to the given one, if it has used that bin and freeing needs no lock. */
static inline struct tansu_bin *bin_of_object(const void *object, int last_kind, int *kind) {
    const struct tansu_unit *unit = unit_of_object(object);
    struct tansu_thread *self = tansu_local.thread;
    if (!likely(unit && self && unit->kind <= last_kind && unit->size_class < TANSU_CLASSES && !unit->watched)) return NULL;
    struct tansu_bin *bins = (*kind = unit->kind) <= TANSU_NORMAL ? self->cache.common[*kind] : self->cache.by_kind[*kind];
    return bins && bins[unit->size_class].slot_size ? &bins[unit->size_class] : NULL;
}

static inline size_t size_of_object(const void *object) {
    const struct tansu_unit *unit = unit_of_object(object);
    if (likely(unit && unit->size_class < TANSU_CLASSES)) return tansu_view.classes[unit->size_class].size;
    size_t size = 0;
    if (object) GC_get_kind_and_size(object, &size);
    return size;
}

/* Stores that may overlap spare the smallest slots a call, and a branch on their size. */
static inline void clear_slot(char *slot, size_t size) {
    if (size > 8 * TANSU_GRANULE) {
        memset(slot, 0, size);
        return;
    }
    size_t last = size - TANSU_GRANULE;
#pragma GCC unroll 4
    for (size_t step = 0; step < 4 * TANSU_GRANULE; step += TANSU_GRANULE) {
        size_t offset = step < last ? step : last;
        memset(slot + offset, 0, TANSU_GRANULE);
        memset(slot + last - offset, 0, TANSU_GRANULE);
    }
}

static inline bool can_recycle(const void *object, const struct tansu_bin *bin) {
    return bin && bin->freed < TANSU_SPILL_AFTER && bin->list != object && !tansu_view.verify;
}

static inline void push(void *object, struct tansu_bin *bin) {
    *(void **)object = bin->list;
    keep_order();
    bin->list = object;
    bin->freed += bin->slot_size;
}

#endif
