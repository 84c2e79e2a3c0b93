#include "private.h"

#include <objc/message.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static BOOL descends(Class cls, Class ancestor) {
    while (cls && cls != ancestor) cls = class_getSuperclass(cls);
    return cls != Nil;
}

@implementation GCObject

/* This runs before any category can replace the method. */
+ (void)load {
    empty_finalize = method_getImplementation(class_getInstanceMethod(self, @selector(finalize)));
}

+ (void)initialize {}

+ (id)alloc { return [self allocWithZone:NULL]; }
+ (id)allocWithZone:(void *)zone { return __wrap_class_createInstance(self, 0); }
+ (id)new { return [[self alloc] init]; }
- (id)init { return self; }

- (id)copy { return [self copyWithZone:NULL]; }
- (id)copyWithZone:(void *)zone { return __wrap_object_copy(self, 0); }

/* A class inherits the root's instance methods, and must not be copied by them. */
+ (id)copyWithZone:(void *)zone { return self; }

- (void)finalize {}

- (id)retain { return self; }
- (oneway void)release {}
- (id)autorelease { return self; }
- (size_t)retainCount { return SIZE_MAX; }
- (void)dealloc {}

+ (Class)class { return self; }
+ (Class)superclass { return class_getSuperclass(self); }
+ (BOOL)isSubclassOfClass:(Class)ancestor { return descends(self, ancestor); }
+ (BOOL)instancesRespondToSelector:(SEL)selector { return class_respondsToSelector(self, selector); }

- (id)self { return self; }
- (Class)class { return isa; }
- (Class)superclass { return class_getSuperclass(isa); }
- (BOOL)isKindOfClass:(Class)ancestor { return descends(isa, ancestor); }
- (BOOL)isMemberOfClass:(Class)candidate { return isa == candidate; }
- (BOOL)respondsToSelector:(SEL)selector { return class_respondsToSelector(isa, selector); }

- (BOOL)conformsToProtocol:(Protocol *)protocol {
    Class cls = [self class];
    while (cls && !class_conformsToProtocol(cls, protocol)) cls = class_getSuperclass(cls);
    return cls != Nil;
}

- (id)performSelector:(SEL)selector { return objc_msg_lookup(self, selector)(self, selector); }

- (id)performSelector:(SEL)selector withObject:(id)argument {
    return objc_msg_lookup(self, selector)(self, selector, argument);
}

/* libobjc sends this in place of a message that has no method, and crashes if no class has it. */
- (void *)forward:(SEL)selector :(void *)arguments {
    fprintf(stderr, "tansu: %c[%s %s] was sent, and there is no such method\n", class_isMetaClass(isa) ? '+' : '-', class_getName(isa),
            sel_getName(selector));
    abort();
}

- (BOOL)isEqual:(id)other { return self == other; }
- (size_t)hash { return tansu_identity_hash(self); }

@end
