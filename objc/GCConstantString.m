#include "private.h"

#include <string.h>

@implementation GCConstantString

- (const char *)cString { return bytes; }
- (const char *)UTF8String { return bytes; }
- (size_t)length { return byteCount; }

- (id)copyWithZone:(void *)zone { return self; }

- (BOOL)isEqual:(id)other {
    GCConstantString *string = other;
    return object_getClass(other) == isa && string->byteCount == byteCount && memcmp(string->bytes, bytes, byteCount) == 0;
}

- (size_t)hash {
    size_t hash = byteCount;
    for (size_t i = 0; i < byteCount; i++) hash = hash * 31 + (unsigned char)bytes[i];
    return hash;
}

@end
