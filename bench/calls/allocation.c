/* Each of Boehm's ways to allocate, resize and free. */
#include "calls.h"
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#define ALLOCATE(name, ...) REPEAT(name, touch(__VA_ARGS__, size))

ALLOCATE(normal, GC_malloc(size))
ALLOCATE(atomic, GC_malloc_atomic(size))
ALLOCATE(off_page, GC_malloc_ignore_off_page(size))
ALLOCATE(atomic_off_page, GC_malloc_atomic_ignore_off_page(size))
ALLOCATE(aligned_to_line, GC_memalign(64, size))
ALLOCATE(aligned_to_page, GC_memalign(4 * KB, size))
ALLOCATE(debug, GC_debug_malloc(size, GC_EXTRAS))
ALLOCATE(debug_atomic, GC_debug_malloc_atomic(size, GC_EXTRAS))

/* Every size up to the given one, in a scrambled order. */
REPEAT(mixed, use(GC_malloc(1 + ((uint32_t)i * 2654435761u >> 8) % size)))

static char text[KB];
static void make_text(size_t size) { memset(text, 'a', size - 1); }
REPEAT(duplicate, use(GC_strdup(text)))
REPEAT(duplicate_part, use(GC_strndup(text, size / 2)))

/* These kinds all have a pointer in the second word. */
static GC_descr descriptor;
static void make_descriptor(size_t size) {
    (void)size;
    descriptor = GC_make_descriptor((GC_word[]){2}, 2);
}
ALLOCATE(typed, GC_malloc_explicitly_typed(size, descriptor))
REPEAT(typed_array, touch(GC_calloc_explicitly_typed(size / 32, 32, descriptor), size))

#define SECOND_WORD ((GC_word)1 << 62 | GC_DS_BITMAP)
static struct { void *class; GC_word descriptor; } vtable = {NULL, SECOND_WORD};
static void start_gcj(size_t size) {
    (void)size;
    GC_init_gcj_malloc(0, NULL);
}
REPEAT(gcj, use(GC_gcj_malloc(size, &vtable)))

static int kind;
static struct GC_ms_entry *mark_second_word(GC_word *object, struct GC_ms_entry *top, struct GC_ms_entry *limit, GC_word env) {
    (void)env;
    return GC_MARK_AND_PUSH((void *)object[1], top, limit, (void **)&object[1]);
}
static void make_kind(size_t size) {
    (void)size;
    kind = GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_second_word), 0), 0, 1);
}
ALLOCATE(generic, GC_generic_malloc(size, kind))
ALLOCATE(of_kind, GC_malloc_kind(size, kind))

static const struct GC_finalizer_closure closure = {ignore_death, NULL};
static void start_finalized(size_t size) {
    (void)size;
    GC_init_finalized_malloc();
}
ALLOCATE(finalized, GC_finalized_malloc(size, &closure))

/* One operation is one object of the list. */
static void many(long times, size_t size) {
    void *list = NULL;
    for (long i = 0; i < times; i++) {
        void *object = list ? list : GC_malloc_many(size);
        list = GC_NEXT(object);
        GC_NEXT(object) = NULL;
    }
}

/* From here on, an operation is an allocation and its freeing. */
REPEAT(free_at_once, GC_free(touch(GC_malloc(size), size)))
REPEAT(free_debug, GC_debug_free(touch(GC_debug_malloc(size, GC_EXTRAS), size)))
REPEAT(uncollectable, GC_free(touch(GC_malloc_uncollectable(size), size)))
REPEAT(atomic_uncollectable, GC_free(touch(GC_malloc_atomic_uncollectable(size), size)))
REPEAT_ON_OBJECTS(free_later, GC_free(objects[slot]); objects[slot] = touch(GC_malloc(size), size))
REPEAT_ON_OBJECTS(uncollectable_later, GC_free(objects[slot]); objects[slot] = touch(GC_malloc_uncollectable(size), size))

REPEAT_ON_OBJECTS(resize_in_place, objects[slot] = GC_realloc(objects[slot], size - i / object_count % 2))

/* An operation takes an object from 16 bytes to its full size. */
REPEAT(resize_by_doubling, void *object = NULL; for (size_t n = 16; n <= size; n *= 2) object = touch(GC_realloc(object, n), n))
REPEAT(resize_by_steps, void *object = NULL; for (size_t n = 16; n <= size; n += 16) object = GC_realloc(object, n))

int main(int argc, char **argv) {
    static const call calls[] = {
        {"malloc-8", normal, .size = 8},
        {"malloc-32", normal, .size = 32},
        {"malloc-200", normal, .size = 200},
        {"malloc-1k", normal, .size = KB},
        {"malloc-5k", normal, .size = 5 * KB},
        {"malloc-40k", normal, .size = 40 * KB},
        {"malloc-1m", normal, .size = MB},
        {"malloc-100m", normal, .size = 100 * MB},
        {"malloc-mixed", mixed, .size = 512},
        {"malloc-threads-1", normal, .size = 32, .threads = 1},
        {"malloc-threads-2", normal, .size = 32, .threads = 2},
        {"malloc-threads-8", normal, .size = 32, .threads = 8},
        {"malloc-threads-64", normal, .size = 32, .threads = 64},
        {"malloc-40k-threads-8", normal, .size = 40 * KB, .threads = 8},
        {"atomic-8", atomic, .size = 8},
        {"atomic-200", atomic, .size = 200},
        {"atomic-5k", atomic, .size = 5 * KB},
        {"atomic-40k", atomic, .size = 40 * KB},
        {"atomic-1m", atomic, .size = MB},
        {"atomic-100m", atomic, .size = 100 * MB},
        {"off-page-200k", off_page, .size = 200 * KB},
        {"off-page-atomic-10m", atomic_off_page, .size = 10 * MB},
        {"memalign-64", aligned_to_line, .size = 100},
        {"memalign-4k", aligned_to_page, .size = 10 * KB},
        {"strdup-16", duplicate, .size = 16, .prepare = make_text},
        {"strndup-500", duplicate_part, .size = 1000, .prepare = make_text},
        {"typed-32", typed, .size = 32, .prepare = make_descriptor},
        {"typed-array-1k", typed_array, .size = KB, .prepare = make_descriptor},
        {"typed-array-1m", typed_array, .size = MB, .prepare = make_descriptor},
        {"gcj-32", gcj, .size = 32, .prepare = start_gcj},
        {"gcj-5k", gcj, .size = 5 * KB, .prepare = start_gcj},
        {"generic-32", generic, .size = 32, .prepare = make_kind},
        {"kind-32", of_kind, .size = 32, .prepare = make_kind},
        {"kind-5k", of_kind, .size = 5 * KB, .prepare = make_kind},
        {"many-32", many, .size = 32},
        {"many-200", many, .size = 200},
        {"finalized-32", finalized, .size = 32, .prepare = start_finalized},
        {"debug-32", debug, .size = 32},
        {"debug-atomic-5k", debug_atomic, .size = 5 * KB},
        {"debug-free-32", free_debug, .size = 32},
        {"free-32", free_at_once, .size = 32},
        {"free-5k", free_at_once, .size = 5 * KB},
        {"free-1m", free_at_once, .size = MB},
        {"free-100m", free_at_once, .size = 100 * MB},
        {"free-later-200", free_later, .size = 200, .prepare = make_objects},
        {"free-threads-2", free_at_once, .size = 32, .threads = 2},
        {"free-threads-64", free_at_once, .size = 32, .threads = 64},
        {"uncollectable-32", uncollectable, .size = 32},
        {"uncollectable-40k", uncollectable, .size = 40 * KB},
        {"uncollectable-atomic-32", atomic_uncollectable, .size = 32},
        {"uncollectable-later-200", uncollectable_later, .size = 200},
        {"uncollectable-threads-8", uncollectable, .size = 32, .threads = 8},
        {"realloc-in-place", resize_in_place, .size = 200, .prepare = make_objects},
        {"realloc-steps-4k", resize_by_steps, .size = 4 * KB},
        {"realloc-doubling-1k", resize_by_doubling, .size = KB},
        {"realloc-doubling-64m", resize_by_doubling, .size = 64 * MB},
        {0},
    };
    return time_calls(argc, argv, calls);
}
