/* clang lists each source file's protocols in a category of this class, and libobjc prepares them only if the class
 * exists. Otherwise @protocol(...) is unusable in a file where no class adopts it. */
#include "private.h"

@interface __ObjC_Protocol_Holder_Ugly_Hack : GCObject
@end

@implementation __ObjC_Protocol_Holder_Ugly_Hack
@end
