/* What a program does before main. */
#import "objects.h"

static size_t any_finalized;
static id singleton;

/* A category is meant to replace this method, though clang frowns on it. */
#pragma clang diagnostic ignored "-Wobjc-protocol-method-implementation"

@implementation GCObject (Counting)
- (void)finalize {
  any_finalized++;
}
@end

@interface Early : GCObject
@end

@implementation Early
+ (void)load {
  singleton = [self new];
}
@end

CASE(a_category_gives_every_object_a_finalize) {
  drop_new_objects([Early class]);
  collect_objects();
  CHECK_GE(any_finalized, MOST);
}

CASE(a_singleton_made_by_load_stays) {
  collect_objects();
  CHECK([singleton isKindOfClass:[Early class]] && any_finalized == 0);
}
