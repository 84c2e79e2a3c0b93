/* Making and destroying instances. internal/finalize decides the order. */
#include "slots.h"

struct tansu_due tansu_dying;

static uintptr_t births;

static struct tansu_trailer *trailer_of(void *instance) { return (struct tansu_trailer *)((char *)instance + size_of_object(instance)) - 1; }

static tansu_destructor claim(struct tansu_trailer *trailer, uintptr_t left) {
    if (trailer->destructor == left) return NULL;
    uintptr_t found = trailer->destructor;
    if (__libc_single_threaded) trailer->destructor = left;
    else found = __atomic_exchange_n(&trailer->destructor, left, __ATOMIC_ACQ_REL);
    return (tansu_destructor)(found & ~TANSU_DYING);
}

int tansu_run_destructors(void) {
    if (!__atomic_load_n(&tansu_dying.first, __ATOMIC_RELAXED) || tansu_local.destroying_since || holds_lock()) return 0;
    tansu_adopt_thread();
    if (!tansu_local.thread) return 0;
    int count = 0;
    tansu_local.destroying_since = __atomic_load_n(&births, __ATOMIC_RELAXED) + 1;
    tansu_local.thread->destroying = __atomic_exchange_n(&tansu_dying.listed, 0, __ATOMIC_RELAXED);
    for (void *next = __atomic_exchange_n(&tansu_dying.first, NULL, __ATOMIC_ACQUIRE), *instance; (instance = next);) {
        struct tansu_trailer *trailer = trailer_of(instance);
        next = (void *)trailer->order;
        keep_order();
        trailer->order = 0;
        tansu_destructor destroy = claim(trailer, 0);
        if (destroy) destroy(instance), count++;
    }
    if (tansu_local.thread) tansu_local.thread->destroying = 0; /* a destructor may have unregistered it */
    tansu_local.destroying_since = 0;
    return count;
}

void *tansu_alloc_instance(size_t size, tansu_destructor destructor) {
    if (!likely(!__atomic_load_n(&tansu_dying.first, __ATOMIC_RELAXED) || tansu_local.destroying_since || GC_finalize_on_demand)) tansu_run_destructors();
    if (!destructor) return allocate(size, TANSU_NORMAL, false);
    GC_word trailer[] = {add_to(&births, 1), (GC_word)destructor};
    return allocate_typed(size, TANSU_INSTANCE, trailer, sizeof trailer, false);
}

int tansu_begin_destruction(void *object) {
    const struct tansu_unit *unit = unit_of_object(object);
    uintptr_t since = tansu_local.destroying_since;
    if (unit && unit->kind == TANSU_INSTANCE) {
        struct tansu_trailer *trailer = trailer_of(object);
        bool in_use = !(trailer->destructor & TANSU_DYING) && trailer->order < since;
        if (in_use || !claim(trailer, trailer->destructor & TANSU_DYING)) return 0;
    } else if (since) {
        return 0;
    }
    if (unit && unit->watched) tansu_clear_weak(object);
    return 1;
}

int tansu_is_destroying(void) { return tansu_local.destroying_since != 0; }
