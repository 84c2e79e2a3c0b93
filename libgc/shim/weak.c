/* The read of a weak reference, which is too short for a call into Go. internal/weak has the rest. */
#include "private.h"

const char *tansu_weak_entries;

static __attribute__((noinline)) void *read_as_newcomer(tansu_weak reference) {
    tansu_adopt_thread();
    return tansu_local.thread ? tansu_weak_get(reference) : NULL;
}

void *tansu_weak_get(tansu_weak reference) {
    if ((intptr_t)reference >= 0) return (void *)reference;
    if (!likely(tansu_local.thread)) return read_as_newcomer(reference);
    const struct tansu_weak_entry *entry = (const void *)(tansu_weak_entries + (reference & ((1ull << TANSU_GENERATION_SHIFT) - 1)));
    void *target = __atomic_load_n(&entry->target, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&entry->generation, __ATOMIC_RELAXED) == reference << 1 >> (TANSU_GENERATION_SHIFT + 1) ? target : NULL;
}

tansu_weak_table *tansu_new_weak_table(void) {
    void *object = GC_malloc_atomic(1);
    return GC_is_heap_ptr(object) && tansu_add_weak_table(object) ? object : NULL;
}
