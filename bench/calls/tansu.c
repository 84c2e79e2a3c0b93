/* The calls of tansu.h, which Boehm lacks. */
#include "calls.h"
#include <tansu.h>

static tansu_weak references[object_count];
static void make_references(size_t size) {
    make_objects(size);
    for (int i = 0; i < object_count; i++) references[i] = tansu_make_weak(objects[i]);
}
REPEAT_ON_OBJECTS(read_weak, use(tansu_weak_get(references[slot])))
REPEAT_ON_OBJECTS(weak_again, use((void *)tansu_make_weak(objects[slot])))
REPEAT(weak_to_new, use((void *)tansu_make_weak(GC_malloc(size))))

static tansu_weak_table *table;
static void make_table(size_t size) {
    make_objects(size);
    table = tansu_new_weak_table();
    for (int i = 0; i < object_count; i++) tansu_weak_table_put(table, objects[i], GC_malloc(size));
}
REPEAT_ON_OBJECTS(table_get, use(tansu_weak_table_get(table, objects[slot])))
REPEAT_ON_OBJECTS(table_replace, tansu_weak_table_put(table, objects[slot], objects[0]))
REPEAT(table_put_new, tansu_weak_table_put(table, GC_malloc(size), objects[0]))

static void destroy(void *instance) { use(instance); }
REPEAT(instance, use(tansu_alloc_instance(size, destroy)))
REPEAT(instance_destroyed, void *object = tansu_alloc_instance(size, destroy); if (tansu_begin_destruction(object)) destroy(object))

static tansu_layout layout;
static void make_layout(size_t size) {
    (void)size;
    layout = tansu_define_layout(32, (size_t[]){0, 8}, 2);
}
REPEAT(movable, use(tansu_alloc_movable(layout)))
REPEAT(movable_array, touch(tansu_alloc_movable_array(layout, size / 32), size))
REPEAT(movable_data, touch(tansu_alloc_movable_data(size), size))

static void make_movable_objects(size_t size) {
    for (int i = 0; i < object_count; i++) objects[i] = tansu_alloc_movable_data(size);
}
REPEAT_ON_OBJECTS(pin, tansu_pin(objects[slot]); tansu_unpin(objects[slot]))
REPEAT_ON_OBJECTS(hash, use((void *)tansu_identity_hash(objects[slot])))

int main(int argc, char **argv) {
    static const call calls[] = {
        {"weak-read", read_weak, .size = 32, .prepare = make_references},
        {"weak-read-threads-8", read_weak, .size = 32, .threads = 8, .prepare = make_references},
        {"weak-make", weak_to_new, .size = 32},
        {"weak-make-again", weak_again, .size = 32, .prepare = make_references},
        {"weak-table-get", table_get, .size = 32, .prepare = make_table},
        {"weak-table-replace", table_replace, .size = 32, .prepare = make_table},
        {"weak-table-put", table_put_new, .size = 32, .prepare = make_table},
        {"instance", instance, .size = 32},
        {"instance-threads-8", instance, .size = 32, .threads = 8},
        {"instance-destroyed", instance_destroyed, .size = 32},
        {"movable-32", movable, .prepare = make_layout},
        {"movable-array-1k", movable_array, .size = KB, .prepare = make_layout},
        {"movable-array-1m", movable_array, .size = MB, .prepare = make_layout},
        {"movable-data-200", movable_data, .size = 200},
        {"pin-unpin", pin, .size = 32, .prepare = make_movable_objects},
        {"identity-hash", hash, .size = 32, .prepare = make_movable_objects},
        {0},
    };
    return time_calls(argc, argv, calls);
}
