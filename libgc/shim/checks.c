/* The pointer checks, whose failure hooks may unwind, and the write barrier, which is too short for a call into Go. */
#include "private.h"

void *GC_same_obj(void *pointer, void *other) {
    if (!tansu_is_same_object(pointer, other)) GC_same_obj_print_proc(pointer, other);
    return pointer;
}

void *GC_is_valid_displacement(void *pointer) {
    if (!tansu_is_valid_displacement(pointer)) GC_is_valid_displacement_print_proc(pointer);
    return pointer;
}

void *GC_is_visible(void *place) {
    if (!tansu_is_visible(place)) GC_is_visible_print_proc(place);
    return place;
}

void *GC_pre_incr(void **pointer, ptrdiff_t bytes) {
    return *pointer = GC_is_valid_displacement(GC_same_obj((char *)*pointer + bytes, *pointer));
}

void *GC_post_incr(void **pointer, ptrdiff_t bytes) { return (char *)GC_pre_incr(pointer, bytes) - bytes; }

struct tansu_barrier tansu_barrier;

void GC_end_stubborn_change(const void *object) { note_write(object); }

void GC_ptr_store_and_dirty(void *place, const void *pointer) {
    *(const void **)place = pointer;
    note_write(place);
    GC_reachable_here(pointer);
}

void GC_debug_ptr_store_and_dirty(void *place, const void *pointer) {
    GC_ptr_store_and_dirty(GC_is_visible(place), GC_is_valid_displacement((void *)pointer));
}

void GC_debug_end_stubborn_change(const void *object) {
    GC_debug_change_stubborn(object);
    note_write(object);
}

/* Only the end of a change matters. */
void GC_change_stubborn(const void *object) { (void)object; }

void GC_noop1(GC_word word) { GC_reachable_here(word); }
