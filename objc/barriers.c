/* The calls that clang makes for stores and weak reads. The collector finds written pages by
 * itself, so a strong store only has to land where the collector looks. */
#include "private.h"

#include <string.h>

static inline void prepare_store(id value, const volatile void *slot) {
    if (!GC_is_heap_ptr((const void *)slot) && GC_is_heap_ptr(value)) cover(slot);
}

/* A slot is written whole, so that an atomic `assign` or `retain` property needs no lock. */
static inline id store(id value, id *slot) {
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    return value;
}

id objc_assign_strongCast(id value, id *slot) {
    prepare_store(value, slot);
    return store(value, slot);
}

/* clang also calls it for `global->field`, which may be anywhere. */
id objc_assign_global(id value, id *slot) { return objc_assign_strongCast(value, slot); }

id objc_assign_threadlocal(id value, id *slot) { return objc_assign_strongCast(value, slot); }

/* The object may come from malloc, by way of another root class. */
id objc_assign_ivar(id value, id object, ptrdiff_t offset) { return objc_assign_strongCast(value, (id *)((char *)object + offset)); }

void *objc_memmove_collectable(void *destination, const void *source, size_t size) {
    if (size && !GC_is_heap_ptr(destination)) cover(destination);
    return memmove(destination, source, size);
}

BOOL objc_atomicCompareAndSwapPtr(id expected, id replacement, volatile id *slot) {
    prepare_store(replacement, slot);
    return __sync_bool_compare_and_swap(slot, expected, replacement);
}

/* Without memory for a weak reference the slot stays strong: tansu_weak_get returns a plain address as it is. */
id objc_assign_weak(id value, id *slot) {
    tansu_weak reference = tansu_make_weak(value);
    if (!reference) return objc_assign_strongCast(value, slot);
    store((id)reference, slot);
    return value;
}

id objc_read_weak(id *slot) { return tansu_weak_get((tansu_weak)__atomic_load_n(slot, __ATOMIC_ACQUIRE)); }
