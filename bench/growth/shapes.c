/* Builds that many objects of a shape, and replaces them all three times, a part at a time. Prints
   the nanoseconds for each object made, and the collector's own bytes for each that is alive.
   Usage: shapes NAME OBJECTS | --list */
#include "../workloads/bench.h"
#include <tansu.h>

enum { part_depth = 9, part_objects = (2 << part_depth) - 1, passes = 4 };

static void *list_of(void *(*make)(void)) {
    tree *first = NULL;
    for (int i = 0; i < part_objects; i++) {
        tree *cell = make();
        cell->left = first;
        first = cell;
    }
    return first;
}

static void *plain(void) { return GC_MALLOC(sizeof(tree)); }

static void *mixed(void) {
    static uint64_t random = 18;
    return GC_MALLOC(sizeof(tree) + next_random(&random) % 160);
}

static void on_death(void *object, void *data) {
    (void)object;
    (void)data;
}

static void *finalized(void) {
    void *object = plain();
    GC_REGISTER_FINALIZER_NO_ORDER(object, on_death, NULL, NULL, NULL);
    return object;
}

static void destroy(void *instance) { (void)instance; }
static void *instance(void) { return tansu_alloc_instance(sizeof(tree), destroy); }

static void *weakly_held(void) {
    void *object = plain();
    if (!tansu_make_weak(object)) abort();
    return object;
}

static void *table_key(void) {
    static tansu_weak_table *table;
    if (!table) table = tansu_new_weak_table();
    void *key = plain();
    if (!tansu_weak_table_put(table, key, key)) abort();
    return key;
}

static void *movable(void) {
    static tansu_layout layout;
    if (!layout) layout = tansu_define_layout(sizeof(tree), (size_t[]){offsetof(tree, left)}, 1);
    return tansu_alloc_movable(layout);
}

/* A part is a list of what make returns, or else a tree. */
static const struct shape { const char *name; void *(*make)(void); } shapes[] = {
    {"trees", NULL}, {"lists", plain}, {"mixed-sizes", mixed}, {"movable", movable},
    {"finalizers", finalized}, {"instances", instance}, {"weak-references", weakly_held}, {"weak-table", table_key},
};

static void measure(const struct shape *shape, long parts) {
    start_collector();
    double start = now_ms();
    void *volatile *alive = GC_MALLOC(parts * sizeof *alive);
    for (long i = 0; i < passes * parts; i++) alive[i % parts] = shape->make ? list_of(shape->make) : grow(part_depth);
    double nanoseconds = (now_ms() - start) * 1e6, objects = parts * part_objects;
    struct tansu_memory memory;
    tansu_get_memory(&memory);
    GC_reachable_here(alive);
    printf("%.2f %.2f\n", nanoseconds / (passes * objects), memory.tables / objects);
}

int main(int argc, char **argv) {
    int list = argc == 2 && strcmp(argv[1], "--list") == 0;
    long parts = argument(argc, argv, 2, 0) / part_objects;
    for (const struct shape *shape = shapes; shape < shapes + sizeof shapes / sizeof *shapes; shape++) {
        if (list) puts(shape->name);
        if (parts > 0 && strcmp(argv[1], shape->name) == 0) {
            measure(shape, parts);
            return 0;
        }
    }
    if (!list) fprintf(stderr, "usage: shapes NAME OBJECTS | --list, with at least %d objects\n", part_objects);
    return list ? 0 : 2;
}
