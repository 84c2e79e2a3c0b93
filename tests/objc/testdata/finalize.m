/* Who is sent finalize, when and in what order. */
#import "objects.h"

#import <gc_mark.h>
#import <objc/Object.h>

static id kept[COUNT];

CASE(invoking_finalizers_sends_what_is_pending) {
  GC_set_finalize_on_demand(1);
  drop_new_objects([Item class]);
  collect_objects();
  CHECK_EQ(items_finalized, 0);
  CHECK_GE(GC_invoke_finalizers(), MOST);
  CHECK_GE(items_finalized, MOST);
}

CASE(allocation_alone_keeps_memory_flat, .not_under_stress = "makes a great many objects") {
  for (int i = 0; i < 10000; i++)
    drop_new_objects([Item class]);
  CHECK_GE(items_finalized, 5000 * COUNT);
  CHECK_LT(GC_get_heap_size(), 48 * MIB);
}

@interface Plain : GCObject
@end

@implementation Plain
@end

CASE(an_inherited_empty_finalize_costs_nothing) {
  int ordinary = GC_get_kind_and_size(GC_malloc(8), NULL);
  CHECK_EQ(GC_get_kind_and_size([Plain new], NULL), ordinary);
  CHECK_NE(GC_get_kind_and_size([Item new], NULL), ordinary);
}

@interface Extended : GCObject
@end

@implementation Extended
@end

@implementation Extended (Finalizing)
- (void)finalize {
  items_finalized++;
  [super finalize];
}
@end

CASE(finalize_from_a_category) {
  drop_new_objects([Extended class]);
  collect_objects();
  CHECK_GE(items_finalized, MOST);
}

@interface Owner : Item {
@public
  id child;
}
@end

@implementation Owner
- (void)finalize {
  check_item(child);
  [super finalize];
}
@end

/* The child is older or younger, or the owner is the older of a cycle. */
static NOINLINE void make_families(void) {
  for (int i = 0; i < COUNT; i++) {
    id child = i % 3 == 0 ? [Item new] : nil;
    Owner *owner = [Owner new];
    owner->child = child ? child : [Item new];
    if (i % 3 == 2)
      ((Item *)owner->child)->number = (long)owner;
  }
}

CASE(an_owner_goes_before_its_child) {
  make_families();
  collect_objects();
  CHECK_GE(items_finalized, 2 * MOST);
}

@interface Thrower : Item
@end

@implementation Thrower
- (void)finalize {
  [super finalize];
  @throw @"trouble";
}
@end

CASE(an_exception_in_finalize_is_reported_and_goes_no_further) {
  capture_stderr();
  @try {
    drop_new_objects([Thrower class]);
    collect_objects();
  } @catch (id exception) {
    FAIL("the exception came out of the collector");
  }
  CHECK_GE(items_finalized, MOST);
  CHECK_CONTAINS(captured_stderr(), "tansu: -[Thrower finalize] threw an exception of class GCConstantString");
}

@interface Phoenix : Item
@end

@implementation Phoenix
- (void)finalize {
  kept[items_finalized] = self;
  number = 7;
  [super finalize];
}
@end

CASE(a_resurrected_object_is_usable_and_finalized_once) {
  drop_new_objects([Phoenix class]);
  collect_objects();
  collect_objects();
  for (int i = 0; i < MOST; i++)
    CHECK([kept[i] isKindOfClass:[Phoenix class]] && ((Item *)kept[i])->number == 7);
  empty(kept);
  collect_objects();
  CHECK(items_finalized >= MOST && items_finalized <= COUNT);
}

/* The runtime's own ways to make and end an object. */

static NOINLINE void create_with_extra_bytes(void) {
  for (int i = 0; i < COUNT; i++) {
    Item *item = [i % 2 ? class_createInstance([Item class], 64) : objc_allocate_object([Item class], 64) init];
    ((id *)object_getIndexedIvars(item))[7] = [Item new];
    kept[i] = [object_copy(item, 64) init];
  }
}

CASE(the_runtime_makes_collected_objects) {
  create_with_extra_bytes();
  collect_objects();
  check_items(kept);
  for (int i = 0; i < COUNT; i++)
    check_item(((id *)object_getIndexedIvars(kept[i]))[7]);
  CHECK_GE(items_finalized, MOST);
}

CASE(the_runtime_refuses_what_cannot_be_made) {
  GC_set_warn_proc(GC_ignore_warn_proc);
  CHECK(class_createInstance(Nil, 0) == nil && object_copy(nil, 0) == nil && object_dispose(nil) == nil);
  CHECK(class_createInstance([Item class], SIZE_MAX) == nil && class_createInstance([Item class], SIZE_MAX / 2) == nil);
  CHECK(objc_allocate_object([Item class], -1) == nil);
}

static NOINLINE void create_of_another_root(void) {
  for (int i = 0; i < COUNT; i++)
    objc_assign_weak(class_createInstance(objc_getClass("Object"), 0), &kept[i]);
}

CASE(a_class_without_finalize_is_collected) {
  create_of_another_root();
  collect_objects();
  int cleared = 0;
  for (int i = 0; i < COUNT; i++)
    cleared += objc_read_weak(&kept[i]) == nil;
  CHECK_GE(cleared, MOST);
}

CASE(disposing_finalizes_at_once_and_once) {
  static __weak id weak;
  fill_with_items(kept);
  for (int i = 0; i < COUNT; i++) {
    weak = kept[i];
    object_dispose(kept[i]);
    object_dispose(kept[i]);
    CHECK(weak == nil && items_finalized == i + 1u);
  }
  object_dispose(weak = [Plain new]);
  CHECK_EQ(weak, nil);
  empty(kept);
  collect_objects();
  CHECK_EQ(items_finalized, COUNT);
}

@interface Disposer : Owner
@end

@implementation Disposer
- (void)finalize {
  [super finalize];
  object_dispose(child);
}
@end

static NOINLINE void make_disposers(void) {
  for (int i = 0; i < COUNT; i++) {
    Disposer *owner = [Disposer new];
    owner->child = kept[i];
  }
}

CASE(a_dead_owner_cannot_dispose_of_a_live_child) {
  fill_with_items(kept);
  make_disposers();
  collect_objects();
  check_items(kept);
  CHECK_GE(items_finalized, MOST);
}

@interface View : Item
@end

@implementation View
- (void)finalize {
  CHECK_EQ(gettid(), getpid());
  [super finalize];
}
@end

@interface Subview : View
@end

@implementation Subview
@end

static void drop_views(void) {
  drop_new_objects([Subview class]);
  collect_objects();
  collect_objects();
}

CASE(finalized_on_the_main_thread_if_asked) {
  objc_finalizeOnMainThread([View class]);
  run_thread(UNKNOWN, drop_views);
  CHECK_EQ(items_finalized, 0);
  [Plain new];
  CHECK_GE(items_finalized, MOST);
  run_thread(UNKNOWN, drop_views);
  objc_collect_if_needed(0);
  CHECK_GE(items_finalized, 2 * MOST);
}
