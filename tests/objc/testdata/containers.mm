/* Objective-C++, whose library keeps objects in malloc's memory and starts threads of its own. */
#import <GCObject.h>
#import <objc/objc-auto.h>

#include <future>
#include <map>
#include <vector>

#include "check.h"

static const int COUNT = 200;
static int finalized;

@interface Counted : GCObject
@end

@implementation Counted
- (void)finalize {
  finalized++;
  [super finalize];
}
@end

static NOINLINE void fill(std::vector<id> &objects) {
  for (int i = 0; i < COUNT; i++)
    objects.push_back([Counted new]);
}

static void check_none_dies() {
  clear_stack();
  objc_collect(OBJC_FULL_COLLECTION);
  CHECK_EQ(finalized, 0);
}

CASE(vector) {
  std::vector<id> objects;
  fill(objects);
  check_none_dies();
}

CASE(vector_from_a_range) {
  id local[COUNT];
  for (id &object : local)
    object = [Counted new];
  std::vector<id> objects(local, local + COUNT);
  KEEP_ALIVE(objects.data());
  explicit_bzero(local, sizeof local);
  check_none_dies();
}

CASE(map) {
  std::map<int, Counted *> objects;
  for (int i = 0; i < COUNT; i++)
    objects.emplace(i, [Counted new]);
  check_none_dies();
}

CASE(thread_of_the_standard_library) { CHECK(std::async(std::launch::async, GC_thread_is_registered).get()); }
