/* Where a strong reference can be kept. */
#import "objects.h"

static void check_is_root(id *slots) {
  fill_with_items(slots);
  collect_objects();
  check_items(slots);
  CHECK_EQ(items_finalized, 0);
}

/* Plain C pointers in malloc's memory keep nothing alive, unless all memory is being scanned. */
static void check_roots_are_narrow(void) {
  struct batch *batch = place_objects(zeroed_memory(BATCH * sizeof(void *)));
  collect_objects();
  check_freed(batch);
}

static void hold_in_frame(void) {
  id slots[COUNT];
  check_is_root(slots);
  check_roots_are_narrow();
}

CASE(stack) { hold_in_frame(); }
CASE(stack_of_another_thread) { run_thread(UNKNOWN, hold_in_frame); }

CASE(static_data) {
  static id slots[COUNT];
  check_is_root(slots);
  check_roots_are_narrow();
}

CASE(collected_memory) {
  check_is_root(NSAllocateCollectable(COUNT * sizeof(id), NSScannedOption));
  check_roots_are_narrow();
}

CASE(constants_in_mallocs_memory_cost_nothing) {
  id *slots = zeroed_memory(3 * sizeof(id));
  slots[0] = nil;
  slots[1] = @"constant";
  slots[2] = [Item class];
  check_roots_are_narrow();
}

CASE(thread_local_variables) {
  static __thread id slots[COUNT];
  check_is_root(slots);
}

static __thread id own_object;

static void store_in_thread_local(void) {
  own_object = [Item new];
  collect_objects();
  check_item(own_object);
  check_roots_are_narrow();
}

CASE(a_thread_local_costs_nothing) {
  store_in_thread_local();
  run_thread(UNKNOWN, store_in_thread_local);
}

CASE(memory_from_malloc) { check_is_root(zeroed_memory(COUNT * sizeof(id))); }
CASE(memory_from_objc_malloc) { check_is_root(objc_calloc(COUNT, sizeof(id))); }
CASE(memory_from_mmap) { check_is_root(map_memory(COUNT * sizeof(id))); }

CASE(memory_from_malloc_after_realloc) {
  id *slots = zeroed_memory(COUNT * sizeof(id));
  fill_with_items(slots);
  slots = realloc(slots, 4 * MIB);
  collect_objects();
  check_items(slots);
}

CASE(memory_from_malloc_lets_go) {
  id *slots = zeroed_memory(COUNT * sizeof(id));
  check_is_root(slots);
  empty(slots);
  collect_objects();
  CHECK_GE(items_finalized, MOST);
}

/* Each way to store, alone, must be noticed. */

struct record {
  id object;
  __strong char *text;
  long padding[2];
};

static struct record *records;

static void check_store(void (*store)(struct record *record)) {
  records = zeroed_memory(COUNT * sizeof *records);
  for (int i = 0; i < COUNT; i++)
    store(&records[i]);
  collect_objects();
  for (int i = 0; i < COUNT; i++)
    check_item(records[i].object ? records[i].object : (id)records[i].text);
}

@interface Maker : GCObject {
@public
  struct record record;
}
@property struct record record;
@end

@implementation Maker
@synthesize record;
@end

static NOINLINE void store_field(struct record *record) { record->object = [Item new]; }
static NOINLINE void store_plain_pointer(struct record *record) { record->text = (char *)[Item new]; }
static NOINLINE void store_literal(struct record *record) { *record = (struct record){.object = [Item new]}; }

/* clang takes these for stores in a global. */
static struct record *current;
static __thread struct record *own_current;

static NOINLINE void store_through_global(struct record *record) {
  current = record;
  current->object = [Item new];
}

static NOINLINE void store_through_thread_local(struct record *record) {
  own_current = record;
  own_current->object = [Item new];
}

static NOINLINE void store_copy(struct record *record) {
  struct record local = {.object = [Item new]};
  *record = local;
}

static NOINLINE void store_result(struct record *record) {
  Maker *maker = [Maker new];
  maker->record.object = [Item new];
  *record = maker.record;
}

static NOINLINE void store_atomically(struct record *record) {
  CHECK(objc_atomicCompareAndSwapPtr(nil, [Item new], &record->object));
}

CASE(field_of_a_struct) { check_store(store_field); }
CASE(field_through_a_global_pointer) { check_store(store_through_global); }
CASE(field_through_a_thread_local_pointer) { check_store(store_through_thread_local); }
CASE(strong_plain_pointer) { check_store(store_plain_pointer); }
CASE(struct_literal) { check_store(store_literal); }
CASE(copy_of_a_struct) { check_store(store_copy); }
CASE(struct_that_a_method_returns) { check_store(store_result); }
CASE(compare_and_swap) { check_store(store_atomically); }

/* Its root class takes memory from malloc. */
__attribute__((objc_root_class))
@interface Foreign {
@public
  Class isa;
  id object;
}
@end

@implementation Foreign
@end

static NOINLINE void fill_foreign_objects(Foreign **objects) {
  for (int i = 0; i < COUNT; i++) {
    objects[i] = zeroed_memory(class_getInstanceSize(objc_getClass("Foreign")));
    objects[i]->object = [Item new];
  }
}

CASE(instance_variable_of_an_uncollected_object) {
  Foreign *objects[COUNT];
  fill_foreign_objects(objects);
  collect_objects();
  for (int i = 0; i < COUNT; i++) {
    check_item(objects[i]->object);
    object_dispose((id)objects[i]);
  }
}
