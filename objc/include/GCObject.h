/* The root class of collected Objective-C programs. */
#ifndef GC_OBJECT_H
#define GC_OBJECT_H

/* Without the compiler's barriers, __weak would be strong and stores to malloc's memory would go unseen. */
#if !defined(__OBJC_GC__) && !defined(TANSU_OBJC_BUILD)
#error "GCObject.h needs clang, with the flags of `pkg-config --cflags tansu-objc`"
#endif

#include <objc/objc.h>
#include <objc/runtime.h>
#include <stddef.h>

#ifdef __cplusplus
#include <tansu.h>

/* The standard containers copy objects into malloc's memory by memmove, which passes no barrier. */
__attribute__((constructor(101))) static void tansu_objc_scan_containers() { tansu_scan_all_memory(1); }
#endif

__attribute__((objc_root_class))
@interface GCObject {
  Class isa;
}

/* The instance is cleared. It is nil if memory ran out. */
+ (instancetype)alloc;
+ (instancetype)allocWithZone:(void *)zone;
+ (instancetype)new;
- (instancetype)init;

+ (void)initialize;

/* Copies the instance variables, and no deeper. A subclass that owns more overrides copyWithZone:,
 * which is also what a `copy` property sends. */
- (id)copy;
- (id)copyWithZone:(void *)zone;

/* Sent once to an unreachable object, after the __weak references to it have become nil, and
 * before it is sent to the objects that this one reaches. */
- (void)finalize;

/* These do nothing, so that code which counts references still works. dealloc is never sent. */
- (instancetype)retain;
- (oneway void)release;
- (instancetype)autorelease;
- (size_t)retainCount;
- (void)dealloc;

+ (Class)class;
+ (Class)superclass;
+ (BOOL)isSubclassOfClass:(Class)ancestor;
+ (BOOL)instancesRespondToSelector:(SEL)selector;

- (instancetype)self;
- (Class)class;
- (Class)superclass;
- (BOOL)isKindOfClass:(Class)ancestor;
- (BOOL)isMemberOfClass:(Class)candidate;
- (BOOL)respondsToSelector:(SEL)selector;
- (BOOL)conformsToProtocol:(Protocol *)protocol;
- (id)performSelector:(SEL)selector;
- (id)performSelector:(SEL)selector withObject:(id)argument;

/* By identity. */
- (BOOL)isEqual:(id)other;
- (size_t)hash;

@end

/* The class of @"...". The compiler fixes its layout. Two are equal if their bytes are. */
@interface GCConstantString : GCObject {
  const char *bytes;
  unsigned int byteCount;
}

- (const char *)cString;
- (const char *)UTF8String;

/* In bytes. */
- (size_t)length;

@end

#endif
