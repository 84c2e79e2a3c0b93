/* A shared library of Objective-C, for host.c. */
#import <GCObject.h>
#import <objc/objc-auto.h>

static int finalized;

@interface Part : GCObject
@end

@implementation Part
- (void)finalize {
  finalized++;
  [super finalize];
}
@end

static __weak id latest;

void *make_part(void) { return latest = [Part new]; }

int latest_is_alive(void) { return latest != nil; }

/* Returns how many parts have been finalized so far. */
int collect_parts(void) {
  objc_clear_stack(0);
  objc_collect(OBJC_FULL_COLLECTION);
  return finalized;
}
