/* Allocation and weak variables in Objective-C.
 *
 *     clang -O2 objc.m $(pkg-config --cflags --libs tansu-objc) */
#include "calls.h"
#include <GCObject.h>

@interface Plain : GCObject {
@public
    id strong;
    __weak id weak;
}
@end

@implementation Plain
@end

@interface Finalized : Plain
@end

@implementation Finalized
- (void)finalize { [super finalize]; }
@end

/* Naming a class looks it up by its name each time, which is libobjc's cost and not the collector's. */
static Class plain, finalized;
static Plain *holders[object_count];

static void make_holders(size_t size) {
    (void)size;
    plain = [Plain class];
    finalized = [Finalized class];
    for (int i = 0; i < object_count; i++) {
        holders[i] = [Plain new];
        holders[i]->weak = objects[i] = [Plain new];
    }
}

REPEAT(allocate, use([plain alloc]))
REPEAT(allocate_finalized, use([finalized alloc]))
REPEAT_ON_OBJECTS(read_weak, use(holders[slot]->weak))
REPEAT_ON_OBJECTS(store_weak, holders[slot]->weak = objects[(slot + i / object_count) % object_count])
REPEAT_ON_OBJECTS(store_strong, holders[slot]->strong = objects[slot])

int main(int argc, char **argv) {
    static const call calls[] = {
        {"alloc", allocate, .prepare = make_holders},
        {"alloc-finalize", allocate_finalized, .prepare = make_holders},
        {"weak-read", read_weak, .prepare = make_holders},
        {"weak-store", store_weak, .prepare = make_holders},
        {"strong-store", store_strong, .prepare = make_holders},
        {0},
    };
    return time_calls(argc, argv, calls);
}
