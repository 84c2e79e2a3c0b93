/* Part of gc.h: finalizers, weak links and toggle references. */

typedef void (*GC_finalization_proc)(void *object, void *client_data);

/* Calls finalizer(object, client_data), once, after the object has become
 * unreachable. An object has one finalizer: this replaces it, or with NULL
 * removes it, and hands back the previous one where old_finalizer and old_data
 * are not NULL. What client_data points to stays alive until the call.
 *
 * The variants differ in order, when dead object A points to dead object B:
 *
 *   plain        A is finalized first, and B in a later collection, so objects
 *                on a cycle are never finalized.
 *   ignore_self  The same, but A's pointers to itself do not make a cycle.
 *   no_order     Both are finalized at once.
 *   unreachable  As plain, and B waits even if A was registered with no_order.
 *                It needs Java finalization. */
#define GC_FINALIZER_PARAMS                                        \
  void *object, GC_finalization_proc finalizer, void *client_data, \
      GC_finalization_proc *old_finalizer, void **old_data

GC_API void GC_register_finalizer(GC_FINALIZER_PARAMS) GC_ATTR_NONNULL(1);
GC_API void GC_register_finalizer_ignore_self(GC_FINALIZER_PARAMS) GC_ATTR_NONNULL(1);
GC_API void GC_register_finalizer_no_order(GC_FINALIZER_PARAMS) GC_ATTR_NONNULL(1);
GC_API void GC_register_finalizer_unreachable(GC_FINALIZER_PARAMS) GC_ATTR_NONNULL(1);

/* For objects of the checking allocator. */
GC_API void GC_debug_register_finalizer(GC_FINALIZER_PARAMS) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_ignore_self(GC_FINALIZER_PARAMS) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_no_order(GC_FINALIZER_PARAMS) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_unreachable(GC_FINALIZER_PARAMS) GC_ATTR_NONNULL(1);

#undef GC_FINALIZER_PARAMS

/* Whether finalizers are waiting; and run them, returning how many ran. */
GC_API int GC_should_invoke_finalizers(void);
GC_API int GC_invoke_finalizers(void);

/* On demand, finalizers run only in GC_invoke_finalizers. Otherwise allocation
 * and GC_gcollect run them too. */
GC_API void GC_set_finalize_on_demand(int enabled);
GC_API int GC_get_finalize_on_demand(void);
GC_API GC_ATTR_DEPRECATED int GC_finalize_on_demand;

/* Called at most once a collection, when finalizers are waiting for a demand. */
typedef void (*GC_finalizer_notifier_proc)(void);
GC_API void GC_set_finalizer_notifier(GC_finalizer_notifier_proc notifier);
GC_API GC_finalizer_notifier_proc GC_get_finalizer_notifier(void);
GC_API GC_ATTR_DEPRECATED GC_finalizer_notifier_proc GC_finalizer_notifier;

/* Java finalization keeps whatever a waiting object points to, whatever its order. */
GC_API void GC_set_java_finalization(int enabled);
GC_API int GC_get_java_finalization(void);
GC_API GC_ATTR_DEPRECATED int GC_java_finalization;

/* Called under the lock for each object as it begins to wait for its finalizer. */
typedef void (*GC_await_finalize_proc)(void *object);
GC_API void GC_set_await_finalize_proc(GC_await_finalize_proc observer);
GC_API GC_await_finalize_proc GC_get_await_finalize_proc(void);

/* Keeps an object alive up to this point, even if nothing uses it any more. */
#ifdef __GNUC__
#define GC_reachable_here(pointer) __asm__ __volatile__("" : : "X"(pointer) : "memory")
#else
GC_API void GC_noop1(GC_word value);
#define GC_reachable_here(pointer) GC_noop1((GC_word)(pointer))
#endif

/* A disappearing link is a word that the collector sets to NULL when an object
 * becomes unreachable, before any finalizer runs. To make it a weak pointer,
 * keep it in pointer-free memory or hide its value. With threads, read it under
 * GC_call_with_alloc_lock. A link inside an object goes when that object does.
 *
 * Returns GC_SUCCESS, GC_DUPLICATE (the link now follows the new object),
 * GC_NO_MEMORY, or GC_UNIMPLEMENTED in leak-finding mode. */
GC_API int GC_general_register_disappearing_link(void **link, const void *object)
    GC_ATTR_NONNULL(1) GC_ATTR_NONNULL(2);

/* The same, for the object that holds the link. */
GC_API int GC_register_disappearing_link(void **link) GC_ATTR_NONNULL(1);

/* Moves the registration, but not the value. Returns GC_SUCCESS, GC_NOT_FOUND,
 * or GC_DUPLICATE if new_link is another registered link. */
GC_API int GC_move_disappearing_link(void **link, void **new_link) GC_ATTR_NONNULL(2);

/* Returns 1 if the link was registered, else 0. */
GC_API int GC_unregister_disappearing_link(void **link);

/* A long link is cleared only once no finalizer can bring the object back. */
GC_API int GC_register_long_link(void **link, const void *object)
    GC_ATTR_NONNULL(1) GC_ATTR_NONNULL(2);
GC_API int GC_move_long_link(void **link, void **new_link) GC_ATTR_NONNULL(2);
GC_API int GC_unregister_long_link(void **link);

/* A hidden pointer keeps nothing alive. */
typedef GC_word GC_hidden_pointer;
#define GC_HIDE_POINTER(pointer) (~(GC_hidden_pointer)(pointer))
#define GC_REVEAL_POINTER(hidden) ((void *)GC_HIDE_POINTER(hidden))

#if defined(I_HIDE_POINTERS) || defined(GC_I_HIDE_POINTERS)
#define HIDE_POINTER(pointer) GC_HIDE_POINTER(pointer)
#define REVEAL_POINTER(hidden) GC_REVEAL_POINTER(hidden)
#endif

/* A toggle reference is strong or weak as the client says. Before each
 * collection its function is asked, under the lock, about every added object. */
typedef enum { GC_TOGGLE_REF_DROP, GC_TOGGLE_REF_STRONG, GC_TOGGLE_REF_WEAK } GC_ToggleRefStatus;
typedef GC_ToggleRefStatus (*GC_toggleref_func)(void *object);
GC_API void GC_set_toggleref_func(GC_toggleref_func decide);
GC_API GC_toggleref_func GC_get_toggleref_func(void);

/* Returns GC_SUCCESS or GC_NO_MEMORY. With no function set, it adds nothing. */
GC_API int GC_toggleref_add(void *object, int is_strong) GC_ATTR_NONNULL(1);

#ifdef GC_DEBUG
#define GC_REGISTER_FINALIZER(object, finalizer, data, old_finalizer, old_data) \
  GC_debug_register_finalizer(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_IGNORE_SELF(object, finalizer, data, old_finalizer, old_data) \
  GC_debug_register_finalizer_ignore_self(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_NO_ORDER(object, finalizer, data, old_finalizer, old_data) \
  GC_debug_register_finalizer_no_order(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_UNREACHABLE(object, finalizer, data, old_finalizer, old_data) \
  GC_debug_register_finalizer_unreachable(object, finalizer, data, old_finalizer, old_data)
#define GC_GENERAL_REGISTER_DISAPPEARING_LINK(link, object) \
  GC_general_register_disappearing_link(link, GC_base((void *)(object)))
#define GC_REGISTER_LONG_LINK(link, object) GC_register_long_link(link, GC_base((void *)(object)))
#else
#define GC_REGISTER_FINALIZER(object, finalizer, data, old_finalizer, old_data) \
  GC_register_finalizer(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_IGNORE_SELF(object, finalizer, data, old_finalizer, old_data) \
  GC_register_finalizer_ignore_self(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_NO_ORDER(object, finalizer, data, old_finalizer, old_data) \
  GC_register_finalizer_no_order(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_UNREACHABLE(object, finalizer, data, old_finalizer, old_data) \
  GC_register_finalizer_unreachable(object, finalizer, data, old_finalizer, old_data)
#define GC_GENERAL_REGISTER_DISAPPEARING_LINK(link, object) \
  GC_general_register_disappearing_link(link, object)
#define GC_REGISTER_LONG_LINK(link, object) GC_register_long_link(link, object)
#endif
