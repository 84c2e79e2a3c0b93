/* gcc has no __weak, but its libobjc_gc allocates objects with typed layouts, which must be obeyed exactly. */
#include <gc.h>
#include <objc/Object.h>
#include <objc/runtime.h>
#include <tansu.h>

#include "check.h"

@interface Pair : Object {
@public
  void *visible;
  void *invisible;
}
+ (Class)ownClass;
@end

@implementation Pair
+ (Class)ownClass {
  return self;
}

+ (void)initialize {
  class_ivar_set_gcinvisible(self, "invisible", YES);
}
@end

enum { COUNT = 64 };

static Pair *pairs[COUNT];
static tansu_weak visible[COUNT], invisible[COUNT];

static NOINLINE void make_pairs(void) {
  for (int i = 0; i < COUNT; i++) {
    pairs[i] = class_createInstance([Pair ownClass], 0);
    visible[i] = tansu_make_weak(pairs[i]->visible = GC_malloc(16));
    invisible[i] = tansu_make_weak(pairs[i]->invisible = GC_malloc(16));
  }
}

CASE(an_invisible_variable_keeps_nothing) {
  make_pairs();
  clear_stack();
  GC_gcollect();
  int cleared = 0;
  for (int i = 0; i < COUNT; i++) {
    CHECK_EQ(tansu_weak_get(visible[i]), pairs[i]->visible);
    cleared += tansu_weak_get(invisible[i]) == NULL;
  }
  CHECK_GE(cleared, COUNT - 4);
}

CASE(objects_are_collected, .not_under_stress = "makes a great many objects") {
  Class pair = [Pair ownClass];
  for (int i = 0; i < 3000000; i++)
    class_createInstance(pair, 0);
  CHECK_LT(GC_get_heap_size(), 32 * MIB);
}
