/* It is compiled twice, so that the file which asks about a protocol has no class that adopts it. */
#import <GCObject.h>

@protocol Named
- (id)name;
@end

@interface Person : GCObject <Named>
@end

#ifdef ADOPTER

@implementation Person
- (id)name {
  return @"name";
}
@end

#else

int main(void) { return !([[Person new] conformsToProtocol:@protocol(Named)] && protocol_getName(@protocol(Named))); }

#endif
