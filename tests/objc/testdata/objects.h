/* What the Objective-C programs share. */
#import "safety.h"

#import <GCObject.h>
#import <objc/objc-auto.h>

enum { COUNT = 200, MOST = COUNT - COUNT / 16 }; /* a stale word may keep a few dead objects */

static atomic_size_t items_finalized;

/* An object that can tell whether it has been finalized, or freed and overwritten. */
@interface Item : GCObject {
@public
  hidden_pointer seal;
  long number;
}
@end

static inline void check_item(Item *item) {
  CHECK(item != nil);
  CHECK_EQ(item->seal, hide(item));
}

@implementation Item

- (instancetype)init {
  seal = hide(self);
  return self;
}

- (id)copyWithZone:(void *)zone {
  return [[super copyWithZone:zone] init];
}

- (void)finalize {
  check_item(self);
  seal = 0;
  items_finalized++;
  [super finalize];
}

@end

/* Lets collections come by themselves, asks for one more, and then reuses what they freed. */
static NOINLINE UNUSED void collect_objects(void) {
  clear_stack();
  for (GC_word before = GC_get_gc_no(); GC_get_gc_no() == before;)
    CHECK(GC_malloc(4 * KIB) != NULL);
  collect();
}

static NOINLINE UNUSED void drop_new_objects(Class cls) {
  for (int i = 0; i < COUNT; i++)
    [cls new];
}

static NOINLINE UNUSED void fill_with_items(id *slots) {
  for (int i = 0; i < COUNT; i++)
    slots[i] = [Item new];
}

static NOINLINE UNUSED void check_items(id *slots) {
  for (int i = 0; i < COUNT; i++)
    check_item(slots[i]);
}

static NOINLINE UNUSED void empty(id *slots) {
  for (int i = 0; i < COUNT; i++)
    slots[i] = nil;
}
