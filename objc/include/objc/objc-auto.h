/* The calls by which Objective-C 2.0 programs steer their collector. */
#ifndef OBJC_AUTO_H
#define OBJC_AUTO_H

#include <objc/objc.h>
#include <stddef.h>

#include <gc.h>
#include <tansu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collecting. */

enum {
  /* The first three all collect the whole heap. */
  OBJC_RATIO_COLLECTION = 0,
  OBJC_GENERATIONAL_COLLECTION = 1,
  OBJC_FULL_COLLECTION = 2,
  OBJC_EXHAUSTIVE_COLLECTION = 3, /* and again, while that finalizes anything */

  OBJC_COLLECT_IF_NEEDED = 1 << 3, /* only if the threshold has been allocated since the last collection */
  OBJC_WAIT_UNTIL_DONE = 1 << 4    /* objc_collect always does */
};

/* Collects unless that is disabled, and sends the finalize messages that are due. */
void objc_collect(unsigned long options);
void objc_collect_if_needed(unsigned long options);

/* Whether objects are collected in this program, instead of counted. Disabling does not change it. */
BOOL objc_collectingEnabled(void);

/* In bytes, for OBJC_COLLECT_IF_NEEDED. At first, or with 0, it is 1 MB and an eighth of the heap. */
void objc_setCollectionThreshold(size_t threshold);

/* GC_set_full_freq, a hint that Tansu keeps but has no need of. */
void objc_setCollectionRatio(size_t ratio);

/* GC_start_mark_threads. */
void objc_startCollectorThread(void);

#define objc_collecting_enabled objc_collectingEnabled
#define objc_set_collection_threshold objc_setCollectionThreshold
#define objc_set_collection_ratio objc_setCollectionRatio
#define objc_start_collector_thread objc_startCollectorThread

/* Wipes what finished calls left on this thread's stack, to a depth of 64 KB or, with the option, 1 MB. */
enum { OBJC_CLEAR_RESIDENT_STACK = 1 << 0 };
void objc_clear_stack(unsigned long options);

/* Objects. */

/* class_createInstance. It gives nil if extra_bytes is negative. */
id objc_allocate_object(Class cls, int extra_bytes);

/* Instances of the class and its subclasses are finalized when the main thread next
 * allocates an object or calls objc_collect, if another thread found them dead. */
void objc_finalizeOnMainThread(Class cls);

/* Keeps an object alive until it has been released as often, wherever its address is kept. */
void *objc_hold(const void *object);
void objc_release_hold(const void *object);

/* Threads. Those from pthread_create and objc_thread_detach need none of these. */

void objc_registerThreadWithCollector(void);
void objc_unregisterThreadWithCollector(void);

/* Registers the thread, with a message, if it was not registered. */
void objc_assertRegisteredThreadWithCollector(void);

/* Stores replacement if the strong slot holds expected, and says whether it did. Each is a full barrier. */

BOOL objc_atomicCompareAndSwapPtr(id expected, id replacement, volatile id *slot);

#define objc_atomicCompareAndSwapPtrBarrier objc_atomicCompareAndSwapPtr
#define objc_atomicCompareAndSwapGlobal objc_atomicCompareAndSwapPtr
#define objc_atomicCompareAndSwapGlobalBarrier objc_atomicCompareAndSwapPtr
#define objc_atomicCompareAndSwapInstanceVariable objc_atomicCompareAndSwapPtr
#define objc_atomicCompareAndSwapInstanceVariableBarrier objc_atomicCompareAndSwapPtr

/* The barriers that the compiler calls. C code can call them too. */

id objc_assign_ivar(id value, id object, ptrdiff_t offset);
id objc_assign_global(id value, id *slot);
id objc_assign_threadlocal(id value, id *slot);
id objc_assign_strongCast(id value, id *slot);
void *objc_memmove_collectable(void *destination, const void *source, size_t size);

/* A weak slot holds a tansu_weak, and can be anywhere. */
id objc_assign_weak(id value, id *slot);
id objc_read_weak(id *slot);

#ifdef __cplusplus
}
#endif

#ifdef __OBJC__

#include <GCObject.h>

/* The same controls as an object. */
@interface GCCollector : GCObject

+ (GCCollector *)defaultCollector;

/* They nest, and share their count with GC_disable and GC_enable. */
- (void)disable;
- (void)enable;
- (BOOL)isEnabled;

- (void)collectIfNeeded;
- (void)collectExhaustively;

/* objc_hold and objc_release_hold. */
- (void)disableCollectorForPointer:(const void *)object;
- (void)enableCollectorForPointer:(const void *)object;

@end

@compatibility_alias NSGarbageCollector GCCollector;

/* It does nothing. @autoreleasepool needs a class of this name. */
@interface NSAutoreleasePool : GCObject
- (void)drain;
@end

#endif

/* The names that Cocoa had for these. */

static inline const void *CFRetain(const void *object) { return objc_hold(object); }
static inline void CFRelease(const void *object) { objc_release_hold(object); }

static inline const void *CFMakeCollectable(const void *object) {
  objc_release_hold(object);
  return object;
}

static inline id NSMakeCollectable(const void *object) { return (id)CFMakeCollectable(object); }

enum { NSScannedOption = 1 << 0, NSCollectorDisabledOption = 1 << 1 };

/* Without NSScannedOption the memory is neither scanned nor cleared. NSCollectorDisabledOption holds it once. */
static inline void *NSAllocateCollectable(size_t size, unsigned long options) {
  void *memory = options & NSScannedOption ? GC_malloc(size) : GC_malloc_atomic(size);
  return options & NSCollectorDisabledOption ? objc_hold(memory) : memory;
}

#endif
