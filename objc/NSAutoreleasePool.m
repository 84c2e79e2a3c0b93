#include "private.h"

@implementation NSAutoreleasePool

- (void)drain {}

@end
