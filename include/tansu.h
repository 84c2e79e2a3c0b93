/* What Tansu offers beyond Boehm's interface, which is in gc.h. */
#ifndef TANSU_H
#define TANSU_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library in use, such as "0.2.0". */
const char *tansu_version(void);

/* Tansu finds the stacks of undeclared fibers by scanning more memory than it
 * needs to. Registering them is exact, and cheap enough for a great many. */
typedef struct tansu_fiber tansu_fiber;

/* Makes a fiber's stack a root. Call it before makecontext. stack is the lowest
 * address. context, which may be NULL, is where the fiber's registers are saved
 * while it is suspended (its ucontext_t, say), and is scanned too.
 *
 * Returns NULL if memory ran out, or if the stack is NULL or empty. */
tansu_fiber *tansu_register_fiber(void *stack, size_t stack_size, void *context, size_t context_size);

/* Call this before the stack or the context is freed. */
void tansu_unregister_fiber(tansu_fiber *fiber);

/* Suspends the calling fiber by switch_away(arg), which must switch to another
 * stack, and return when this fiber is resumed. Meanwhile only the part of the
 * stack in use is scanned; at other times a registered stack is scanned whole.
 *
 * A NULL fiber means the thread's own stack. */
void tansu_park_fiber(tansu_fiber *fiber, void (*switch_away)(void *), void *arg);

/* Does at most about that many microseconds of collecting, if there is any worth doing,
 * and returns whether some is left. A frame loop calls it with the time that it has to
 * spare. From the first call on, Tansu keeps its other pauses near that length too. */
int tansu_step(unsigned microseconds);

typedef enum tansu_collection_kind {
  TANSU_FULL,      /* the whole heap, in one stop */
  TANSU_MINOR,     /* only what was allocated since the collection before */
  TANSU_CONCURRENT /* the whole heap, mostly while the program runs */
} tansu_collection_kind;

/* How many collections of a kind have ended. */
size_t tansu_collections(tansu_collection_kind kind);

/* Says that the program has nothing to do: collects and gives free memory back, if that
 * may be worth its cost, and otherwise returns at once. So an event loop can call it
 * before every long wait. Finalizers may run. */
void tansu_idle(void);

/* In bytes. All but released add up to about the collector's resident memory. */
struct tansu_memory {
  size_t live;     /* what the latest collection kept, and all allocated since */
  size_t pinned;   /* free, but sharing pages or blocks with objects in use */
  size_t kept;     /* free, and kept for reuse */
  size_t released; /* given back to the system */
  size_t tables;   /* the collector's own */
};

void tansu_get_memory(struct tansu_memory *memory);

/* Movable objects. Compaction may move one that only the declared pointers of other
 * movable objects reach, and updates those. Any other word that keeps it alive (on a
 * stack, in static data, in an object from GC_malloc) also keeps it where it is. */
typedef const struct tansu_layout_record *tansu_layout;

/* Describes objects of that size, up to 256 MB, with pointers at those offsets. Each
 * may hold NULL, an address anywhere in any collected object, or one outside the heap.
 * A layout lasts for ever. A bad one is refused with a message, and gives NULL. */
tansu_layout tansu_define_layout(size_t size, const size_t *pointer_offsets, size_t count);

/* All three return cleared memory, or what GC_malloc would if there is none. In an
 * array, elements with pointers are a multiple of 8 bytes apart. Data holds no pointers. */
void *tansu_alloc_movable(tansu_layout layout);
void *tansu_alloc_movable_array(tansu_layout layout, size_t count);
void *tansu_alloc_movable_data(size_t size);

/* Collects, compacts, and gives free memory back. Finalizers may run. */
void tansu_compact(void);

/* Keeps an object alive and where it is, until it has been unpinned as often. That lets
 * its address be kept where the collector does not look. Returns 0 if memory ran out. */
int tansu_pin(const void *object);
void tansu_unpin(const void *object);

/* A well-mixed number that stays the same when the object moves. Any object has one. */
size_t tansu_identity_hash(const void *object);

/* A weak reference is a plain value. It can be copied, compared and kept anywhere, in
 * malloc's memory too, and needs no freeing. 0 refers to nothing. */
typedef uintptr_t tansu_weak;

/* Takes NULL, an address anywhere in an object, or one outside the heap, which never dies.
 * The same address gives the same reference. Returns 0 if memory ran out. */
tansu_weak tansu_make_weak(const void *object);

/* Returns the address, wherever the object has moved to. It is NULL once the object has been
 * freed or found unreachable, which is before any finalizer runs. Takes no lock. */
void *tansu_weak_get(tansu_weak reference);

/* Makes the existing references to an object read NULL now, and takes it out of weak tables. */
void tansu_clear_weak(const void *object);

/* A table from addresses to values. An entry lasts while the table and its key are reachable,
 * and its value does not count as reaching its own key. The table is a collected object.
 * Any thread may use it. */
typedef struct tansu_weak_table tansu_weak_table;

tansu_weak_table *tansu_new_weak_table(void);

/* A NULL value removes the key. Returns 0 if memory ran out or the key is NULL. */
int tansu_weak_table_put(tansu_weak_table *table, const void *key, const void *value);
void *tansu_weak_table_get(tansu_weak_table *table, const void *key);

/* Stores up to room of the keys, in no order, and returns how many the table has. */
size_t tansu_weak_table_keys(tansu_weak_table *table, void **keys, size_t room);

/* Instances are the objects of a language with destructors. Those found unreachable
 * together are destroyed by one thread, each once: an owner before what it reaches, and in a
 * cycle the oldest first. Their memory stays intact until they are unreachable afterwards.
 *
 * Destructors run in tansu_alloc_instance, GC_invoke_finalizers and the calls that ask for a
 * collection, never in other allocation, nor inside one another. They must not unwind. */
typedef void (*tansu_destructor)(void *instance);

/* Like GC_malloc. With a NULL destructor the result is an ordinary object. Otherwise
 * it cannot be given to GC_realloc, and GC_free cancels its destructor. */
void *tansu_alloc_instance(size_t size, tansu_destructor destructor);

/* Asks whether the program's own request to destroy an object may go ahead. If so, the
 * caller runs the destructor, the collector never will, and weak references read NULL.
 *
 * The answer is 0 for an instance that is destroyed already. While the collector is running
 * destructors on this thread, it is 1 only for an instance that is unreachable too, or that
 * was made meanwhile: a dead owner must not destroy what is still in use. */
int tansu_begin_destruction(void *object);

/* Whether the collector is running destructors on this thread. */
int tansu_is_destroying(void);

/* While there have been more calls with 1 than with 0, all the process's writable memory is
 * a root, malloc's included, and every thread is stopped for a collection, known or not. */
void tansu_scan_all_memory(int on);

/* From now on, pointers count at any alignment, as in packed structures, and with a tag in
 * their top 16 bits. They may point anywhere into an object. Marking becomes slower. */
void tansu_scan_unaligned(void);

/* Writes the object graph to a file, for `tansu top` and the like. It holds no contents of
 * objects, and only its owner can read it. Returns 0, or an errno value, in which case an
 * existing file is left as it was. */
int tansu_snapshot(const char *path);

#ifdef __cplusplus
}
#endif

#endif
