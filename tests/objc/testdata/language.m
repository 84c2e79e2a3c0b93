/* The root class, and the language's features on top of it. */
#import "objects.h"

#import <objc/objc-exception.h>

@protocol Marked
@end

struct pair {
  id first, second;
  long padding[2];
};

@interface Holder : Item <Marked> {
  id retained, assigned, copied;
  struct pair pair;
}
@property(retain) id retained;
@property(assign) id assigned;
@property(copy) id copied;
@property struct pair pair;
@end

@implementation Holder
@synthesize retained, assigned, copied, pair;
@end

@interface Derived : Holder
@end

@implementation Derived
@end

static id kept[COUNT];

CASE(objects_know_their_classes) {
  Derived *object = [[Derived alloc] init];
  CHECK(GC_base(object) == object && object->number == 0 && [object self] == object);
  CHECK([object class] == [Derived class] && [object superclass] == [Holder class] && [Derived superclass] == [Holder class]);
  CHECK([object isKindOfClass:[Item class]] && ![object isMemberOfClass:[Item class]] && [object isMemberOfClass:[Derived class]]);
  CHECK(![[Item new] isKindOfClass:[Holder class]] && ![Item isSubclassOfClass:[Holder class]]);
  CHECK([object respondsToSelector:@selector(setCopied:)] && ![Item instancesRespondToSelector:@selector(setCopied:)]);
  CHECK([object conformsToProtocol:@protocol(Marked)] && ![[Item new] conformsToProtocol:@protocol(Marked)]);
  CHECK([object isEqual:object] && ![object isEqual:[object copy]] && [object hash] != [[Item new] hash]);
  [object performSelector:@selector(setRetained:) withObject:object];
  CHECK_EQ([object performSelector:@selector(retained)], object);
  CHECK_EQ([(id)[Derived class] copy], [Derived class]);
}

CASE(counting_references_does_nothing) {
  fill_with_items(kept);
  for (int i = 0; i < COUNT; i++) {
    @autoreleasepool {
      CHECK([kept[i] autorelease] == kept[i] && [kept[i] retainCount] > 1);
      [kept[i] release];
      [kept[i] release];
      [kept[i] dealloc];
      [[Item new] retain];
    }
  }
  [[[NSAutoreleasePool alloc] init] drain];
  collect_objects();
  check_items(kept);
  CHECK_GE(items_finalized, MOST);
}

CASE(constant_strings) {
  static __weak id weak = @"static";
  CHECK(strcmp([@"héllo" UTF8String], "héllo") == 0 && [@"héllo" length] == 6 && [@"" cString][0] == '\0');
  CHECK([@"a" isKindOfClass:[GCObject class]] && [@"a" isEqual:@"a"] && [@"ab" hash] != [@"ba" hash]);
  CHECK(![@"a" isEqual:@"b"] && ![@"a" isEqual:@"ab"] && ![@"a" isEqual:nil] && ![@"a" isEqual:[Item new]]);
  Holder *holder = [Holder new];
  id string = holder.copied = @"copied";
  object_dispose(string);
  collect_objects();
  CHECK(holder.copied == string && [weak isEqual:@"static"]);
}

static NOINLINE void set_properties(void) {
  for (int i = 0; i < COUNT; i++) {
    Holder *holder = kept[i] = [Holder new];
    Item *original = [Item new];
    original->number = i;
    holder.retained = [Item new];
    holder.assigned = [Item new];
    holder.copied = original;
    holder.pair = (struct pair){[Item new], [Item new], {0}};
    CHECK(holder.copied != original);
  }
}

CASE(properties_are_strong) {
  set_properties();
  collect_objects();
  for (int i = 0; i < COUNT; i++) {
    Holder *holder = kept[i];
    check_item(holder.retained);
    check_item(holder.assigned);
    check_item(holder.copied);
    check_item(holder.pair.second);
    CHECK_EQ(((Item *)holder.copied)->number, i);
  }
  CHECK(items_finalized >= MOST && items_finalized <= COUNT);
}

/* Exceptions. */

static NOINLINE void throw_item(void) { @throw [Item new]; }

CASE(exceptions_are_caught_by_class_and_then_collected) {
  int caught = 0, finished = 0;
  for (int i = 0; i < COUNT; i++) {
    @try {
      @try {
        throw_item();
      } @catch (Holder *wrong) {
        FAIL("caught as the wrong class");
      } @catch (Item *item) {
        caught++;
        @throw;
      } @finally {
        finished++;
      }
    } @catch (id item) {
      check_item(item);
      caught++;
    }
  }
  CHECK(caught == 2 * COUNT && finished == COUNT);
  collect_objects();
  CHECK_GE(items_finalized, MOST);
}

static void throw_another_and_collect(int *unused UNUSED) {
  @try {
    @throw @"another";
  } @catch (GCConstantString *string) {
  }
  collect_objects();
}

static NOINLINE void throw_through_a_cleanup(void) {
  __attribute__((cleanup(throw_another_and_collect))) int guard UNUSED = 0;
  throw_item();
}

CASE(an_exception_in_flight_is_alive) {
  for (int i = 0; i < 4; i++) {
    @try {
      throw_through_a_cleanup();
      FAIL("nothing was thrown");
    } @catch (id item) {
      check_item(item);
    }
  }
}

static void pass_if_whole(id item) {
  collect_objects();
  check_item(item);
  pass_case();
}

CASE(an_uncaught_exception_reaches_the_handler) {
  objc_setUncaughtExceptionHandler(pass_if_whole);
  throw_item();
  FAIL("nothing was thrown");
}

/* @synchronized. */

static void count_under_lock(void) {
  for (int i = 0; i < COUNT; i++) {
    @try {
      @synchronized(kept[0]) {
        long before = ((Item *)kept[0])->number;
        sched_yield();
        ((Item *)kept[0])->number = before + 1;
        if (i % 2)
          throw_item();
      }
    } @catch (Item *item) {
    }
  }
}

CASE(synchronized_excludes_and_is_left_by_an_exception) {
  kept[0] = [Item new];
  struct thread other = start_thread(UNKNOWN, count_under_lock);
  count_under_lock();
  join_thread(other);
  CHECK_EQ(((Item *)kept[0])->number, 2 * COUNT);
}

static NOINLINE void lock_each(void) {
  for (int i = 0; i < COUNT; i++)
    @synchronized(kept[i]) {
      kept[i] = nil;
    }
}

CASE(synchronized_keeps_its_object_only_meanwhile) {
  @synchronized([Item new]) {
    collect_objects();
    CHECK_EQ(items_finalized, 0);
  }
  fill_with_items(kept);
  lock_each();
  collect_objects();
  CHECK_GE(items_finalized, MOST);
}
