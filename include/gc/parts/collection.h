/* Part of gc.h: starting, preventing and observing collections. */

/* Collects the whole heap now. The second also asks for free memory to be
 * returned to the system. */
GC_API void GC_gcollect(void);
GC_API void GC_gcollect_and_unmap(void);

/* A stop function is polled under the lock during a collection, and abandons it
 * by returning nonzero. GC_try_to_collect returns 1 if the collection finished. */
typedef int (*GC_stop_func)(void);
GC_API int GC_try_to_collect(GC_stop_func stop) GC_ATTR_NONNULL(1);

/* The stop function of GC_gcollect and of automatic collections. */
GC_API void GC_set_stop_func(GC_stop_func stop) GC_ATTR_NONNULL(1);
GC_API GC_stop_func GC_get_stop_func(void);

/* Disabling nests, and holds off GC_gcollect too. GC_dont_gc is the depth. */
GC_API void GC_disable(void);
GC_API void GC_enable(void);
GC_API int GC_is_disabled(void);
#ifdef GC_DONT_GC
GC_API int GC_dont_gc; /* GC_INIT() stores to it, and must not warn */
#else
GC_API GC_ATTR_DEPRECATED int GC_dont_gc;
#endif

/* Holds off only the collections that allocation would start. */
GC_API void GC_set_disable_automatic_collection(int disabled);
GC_API int GC_get_disable_automatic_collection(void);

/* Asks for incremental collection, and tells whether it is on. */
GC_API void GC_enable_incremental(void);
GC_API int GC_is_incremental_mode(void);
GC_API void GC_start_incremental_collection(void);

/* Does some collecting if any is due. Returns 0 when none is left to do. */
GC_API int GC_collect_a_little(void);

/* Which memory incremental mode protects from writes, as a set of these bits. */
GC_API int GC_incremental_protection_needs(void);
#define GC_PROTECTS_NONE 0
#define GC_PROTECTS_POINTER_HEAP 1
#define GC_PROTECTS_PTRFREE_HEAP 2
#define GC_PROTECTS_STATIC_DATA 4
#define GC_PROTECTS_STACK 8

/* Grows the heap by size bytes. Returns 1, or 0 on failure. */
GC_API int GC_expand_hp(size_t size);

/* Limits the heap. Zero, the default, means no limit. */
GC_API void GC_set_max_heap_size(GC_word size);

typedef enum {
  GC_EVENT_START,
  GC_EVENT_MARK_START,
  GC_EVENT_MARK_END,
  GC_EVENT_RECLAIM_START,
  GC_EVENT_RECLAIM_END,
  GC_EVENT_END,
  GC_EVENT_PRE_STOP_WORLD,
  GC_EVENT_POST_STOP_WORLD,
  GC_EVENT_PRE_START_WORLD,
  GC_EVENT_POST_START_WORLD,
  GC_EVENT_THREAD_SUSPENDED,
  GC_EVENT_THREAD_UNSUSPENDED
} GC_EventType;

/* Observers run under the lock, perhaps with the world stopped. NULL removes one. */

typedef void (*GC_on_collection_event_proc)(GC_EventType event);
GC_API void GC_set_on_collection_event(GC_on_collection_event_proc observer);
GC_API GC_on_collection_event_proc GC_get_on_collection_event(void);

typedef void (*GC_on_heap_resize_proc)(GC_word new_size);
GC_API void GC_set_on_heap_resize(GC_on_heap_resize_proc observer);
GC_API GC_on_heap_resize_proc GC_get_on_heap_resize(void);
GC_API GC_ATTR_DEPRECATED GC_on_heap_resize_proc GC_on_heap_resize;

#ifdef GC_THREADS
/* Gets the two GC_EVENT_THREAD events, with the thread's pthread_t. */
typedef void (*GC_on_thread_event_proc)(GC_EventType event, void *thread);
GC_API void GC_set_on_thread_event(GC_on_thread_event_proc observer);
GC_API GC_on_thread_event_proc GC_get_on_thread_event(void);
#endif
