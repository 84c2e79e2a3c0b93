/* Part of gc.h: the checking allocator, pointer checks, messages and dumps. */

/* The place in the source that a checked object records. */
#define GC_EXTRAS __FILE__, __LINE__
#define GC_EXTRA_PARAMS const char *s, int i

/* Each acts as the call without "debug_", but puts a header before the object
 * and guards around it. Collections and GC_debug_free report broken guards. */
GC_API GC_ALLOCATES(1) void *GC_debug_malloc(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ALLOCATES(1) void *GC_debug_malloc_atomic(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ALLOCATES(1) void *GC_debug_malloc_uncollectable(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ALLOCATES(1) void *GC_debug_malloc_atomic_uncollectable(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ALLOCATES(1) void *GC_debug_malloc_ignore_off_page(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ALLOCATES(1) void *GC_debug_malloc_atomic_ignore_off_page(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ATTR_MALLOC char *GC_debug_strdup(const char *string, GC_EXTRA_PARAMS);
GC_API GC_ATTR_MALLOC char *GC_debug_strndup(const char *string, size_t limit, GC_EXTRA_PARAMS)
    GC_ATTR_NONNULL(1);
GC_API GC_ATTR_ALLOC_SIZE(2) void *GC_debug_realloc(void *object, size_t size, GC_EXTRA_PARAMS);
GC_API void GC_debug_free(void *object);
GC_API void GC_debug_end_stubborn_change(const void *object) GC_ATTR_NONNULL(1);
GC_API void GC_debug_ptr_store_and_dirty(void *slot, const void *value);
GC_API GC_ATTR_DEPRECATED void *GC_debug_malloc_stubborn(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ATTR_DEPRECATED void GC_debug_change_stubborn(const void *object);

/* The same, with the signatures of malloc and realloc, and so with no place. */
GC_API GC_ALLOCATES(1) void *GC_debug_malloc_replacement(size_t size);
GC_API GC_ATTR_ALLOC_SIZE(2) void *GC_debug_realloc_replacement(void *object, size_t size);

/* In leak-finding mode a collection reports unreachable objects that were never
 * freed. Choose the mode before GC_INIT(). */
GC_API void GC_set_find_leak(int enabled);
GC_API int GC_get_find_leak(void);
GC_API GC_ATTR_DEPRECATED int GC_find_leak;

/* Pointer checks. Each returns its first argument, and on failure calls the
 * procedure declared with it, which by default aborts. */

/* Both addresses are in one object, or neither is in the heap. */
GC_API void *GC_same_obj(void *first, void *second);
GC_API void (*GC_same_obj_print_proc)(void *first, void *second);

/* The collector would see a pointer stored at this address. */
GC_API void *GC_is_visible(void *slot);
GC_API void (*GC_is_visible_print_proc)(void *slot);

/* If the address is in the heap, it would keep its object alive. */
GC_API void *GC_is_valid_displacement(void *address);
GC_API void (*GC_is_valid_displacement_print_proc)(void *address);

/* Add bytes to *pointer, checked by GC_same_obj; return the new or the old value. */
GC_API void *GC_pre_incr(void **pointer, ptrdiff_t bytes) GC_ATTR_NONNULL(1);
GC_API void *GC_post_incr(void **pointer, ptrdiff_t bytes) GC_ATTR_NONNULL(1);

/* Pointer arithmetic, checked under GC_DEBUG. GC_PTR_ADD may evaluate p twice. */
#if defined(GC_DEBUG) && defined(__GNUC__)
#define GC_PTR_ADD3(p, n, type) ((type)GC_same_obj((p) + (n), (p)))
#define GC_PRE_INCR3(p, n, type) ((type)GC_pre_incr((void **)&(p), (n) * (ptrdiff_t)sizeof(*(p))))
#define GC_POST_INCR3(p, n, type) ((type)GC_post_incr((void **)&(p), (n) * (ptrdiff_t)sizeof(*(p))))
#define GC_PTR_ADD(p, n) GC_PTR_ADD3(p, n, __typeof__(p))
#define GC_PRE_INCR(p, n) GC_PRE_INCR3(p, n, __typeof__(p))
#define GC_POST_INCR(p) GC_POST_INCR3(p, 1, __typeof__(p))
#define GC_POST_DECR(p) GC_POST_INCR3(p, -1, __typeof__(p))
#else
#define GC_PTR_ADD(p, n) ((p) + (n))
#define GC_PRE_INCR(p, n) ((p) += (n))
#define GC_POST_INCR(p) ((p)++)
#define GC_POST_DECR(p) ((p)--)
#endif

/* Stores a pointer outside the stack, checked under GC_DEBUG. */
#ifdef GC_DEBUG
#define GC_PTR_STORE(slot, value) \
  (*(void **)GC_is_visible((void *)(slot)) = GC_is_valid_displacement((void *)(value)))
#else
#define GC_PTR_STORE(slot, value) (*(void **)(slot) = (void *)(value))
#endif

/* Receives warnings, as a printf format with at most one argument. */
typedef void (*GC_warn_proc)(char *format, GC_word argument);
GC_API void GC_set_warn_proc(GC_warn_proc receiver) GC_ATTR_NONNULL(1);
GC_API GC_warn_proc GC_get_warn_proc(void);

/* A receiver that drops warnings. */
GC_API void GC_ignore_warn_proc(char *format, GC_word argument);

/* Runs before the collector ends the process: with a message before abort(),
 * and with NULL before exit(1). */
typedef void (*GC_abort_func)(const char *message);
GC_API void GC_set_abort_func(GC_abort_func hook) GC_ATTR_NONNULL(1);
GC_API GC_abort_func GC_get_abort_func(void);

/* Sends the log to a file descriptor. */
GC_API void GC_set_log_fd(int descriptor);

/* Print the collector's state. Only GC_dump takes the lock. */
GC_API void GC_dump(void);
GC_API void GC_dump_named(const char *title);
GC_API void GC_dump_regions(void);
GC_API void GC_dump_finalization(void);
