/* Part of gc.h: allocating, freeing and asking about objects.
 *
 * Objects are aligned to 16 bytes. When memory runs out, an allocating call
 * returns what the out-of-memory hook returns, which is NULL by default. */

/* Cleared, scanned for pointers, and freed once nothing points to it. */
GC_API GC_ALLOCATES(1) void *GC_malloc(size_t size);

/* "Atomic" means pointer-free: the object is neither cleared nor scanned. */
GC_API GC_ALLOCATES(1) void *GC_malloc_atomic(size_t size);

/* An uncollectable object lives until GC_free. The first kind is a root. */
GC_API GC_ALLOCATES(1) void *GC_malloc_uncollectable(size_t size);
GC_API GC_ALLOCATES(1) void *GC_malloc_atomic_uncollectable(size_t size);

/* The caller promises to keep a pointer to the first 4096 bytes of the object. */
GC_API GC_ALLOCATES(1) void *GC_malloc_ignore_off_page(size_t size);
GC_API GC_ALLOCATES(1) void *GC_malloc_atomic_ignore_off_page(size_t size);

/* As GC_malloc, at a multiple of alignment. The second returns 0, EINVAL or ENOMEM. */
GC_API GC_ALLOCATES(2) void *GC_memalign(size_t alignment, size_t size);
GC_API int GC_posix_memalign(void **result, size_t alignment, size_t size) GC_ATTR_NONNULL(1);

/* Pointer-free copies of a string. */
GC_API GC_ATTR_MALLOC char *GC_strdup(const char *string);
GC_API GC_ATTR_MALLOC char *GC_strndup(const char *string, size_t limit) GC_ATTR_NONNULL(1);

/* Returns several objects of one size, linked through their first words. */
GC_API GC_ATTR_MALLOC void *GC_malloc_many(size_t size);
#define GC_NEXT(object) (*(void **)(object))

/* Resizes an object and keeps its kind. A NULL object allocates, and a size of
 * zero frees. On failure the old object is untouched. */
GC_API GC_ATTR_ALLOC_SIZE(2) void *GC_realloc(void *object, size_t size);

/* Frees an object now. It takes the object's first byte, or NULL. The object
 * must have no finalizer, and hold no registered link. */
GC_API void GC_free(void *object);

/* The start of the object that holds the address, or NULL if there is none. */
GC_API void *GC_base(void *address);

/* The usable size of an object, which can exceed the request. NULL gives 0. */
GC_API size_t GC_size(const void *object);

/* Whether the address is anywhere in the heap, in an object or not. */
GC_API int GC_is_heap_ptr(const void *address);

/* The out-of-memory hook runs without the lock. It returns NULL or an object,
 * or leaves by longjmp or an exception. */
typedef void *(*GC_oom_func)(size_t size);
GC_API void GC_set_oom_fn(GC_oom_func hook) GC_ATTR_NONNULL(1);
GC_API GC_oom_func GC_get_oom_fn(void);
GC_API GC_ATTR_DEPRECATED GC_oom_func GC_oom_fn;

/* Reports that memory ran out, and ends the process. */
GC_API void GC_abort_on_oom(void);

/* The manual write barrier: tell the collector of a pointer stored in an
 * object. It matters only after GC_set_manual_vdb_allowed(1). */
GC_API void GC_end_stubborn_change(const void *object) GC_ATTR_NONNULL(1);
GC_API void GC_ptr_store_and_dirty(void *slot, const void *value);

/* Stubborn objects are ordinary objects. */
GC_API GC_ATTR_DEPRECATED void *GC_malloc_stubborn(size_t size);
GC_API GC_ATTR_DEPRECATED void GC_change_stubborn(const void *object);
#define GC_MALLOC_STUBBORN(size) GC_MALLOC(size)
#define GC_NEW_STUBBORN(type) GC_NEW(type)
#define GC_CHANGE_STUBBORN(object) GC_change_stubborn(object)

/* The upper-case forms follow GC_DEBUG. Use one form throughout for an object. */
#ifdef GC_DEBUG_REPLACEMENT
#define GC_MALLOC(size) GC_debug_malloc_replacement(size)
#define GC_REALLOC(object, size) GC_debug_realloc_replacement(object, size)
#elif defined(GC_DEBUG)
#define GC_MALLOC(size) GC_debug_malloc(size, GC_EXTRAS)
#define GC_REALLOC(object, size) GC_debug_realloc(object, size, GC_EXTRAS)
#else
#define GC_MALLOC(size) GC_malloc(size)
#define GC_REALLOC(object, size) GC_realloc(object, size)
#endif

#ifdef GC_DEBUG
#define GC_MALLOC_ATOMIC(size) GC_debug_malloc_atomic(size, GC_EXTRAS)
#define GC_MALLOC_UNCOLLECTABLE(size) GC_debug_malloc_uncollectable(size, GC_EXTRAS)
#define GC_MALLOC_ATOMIC_UNCOLLECTABLE(size) GC_debug_malloc_atomic_uncollectable(size, GC_EXTRAS)
#define GC_MALLOC_IGNORE_OFF_PAGE(size) GC_debug_malloc_ignore_off_page(size, GC_EXTRAS)
#define GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size) GC_debug_malloc_atomic_ignore_off_page(size, GC_EXTRAS)
#define GC_STRDUP(string) GC_debug_strdup(string, GC_EXTRAS)
#define GC_STRNDUP(string, limit) GC_debug_strndup(string, limit, GC_EXTRAS)
#define GC_FREE(object) GC_debug_free(object)
#define GC_END_STUBBORN_CHANGE(object) GC_debug_end_stubborn_change(object)
#define GC_PTR_STORE_AND_DIRTY(slot, value) GC_debug_ptr_store_and_dirty(slot, value)
#else
#define GC_MALLOC_ATOMIC(size) GC_malloc_atomic(size)
#define GC_MALLOC_UNCOLLECTABLE(size) GC_malloc_uncollectable(size)
#define GC_MALLOC_ATOMIC_UNCOLLECTABLE(size) GC_malloc_atomic_uncollectable(size)
#define GC_MALLOC_IGNORE_OFF_PAGE(size) GC_malloc_ignore_off_page(size)
#define GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size) GC_malloc_atomic_ignore_off_page(size)
#define GC_STRDUP(string) GC_strdup(string)
#define GC_STRNDUP(string, limit) GC_strndup(string, limit)
#define GC_FREE(object) GC_free(object)
#define GC_END_STUBBORN_CHANGE(object) GC_end_stubborn_change(object)
#define GC_PTR_STORE_AND_DIRTY(slot, value) GC_ptr_store_and_dirty(slot, value)
#endif

#define GC_NEW(type) ((type *)GC_MALLOC(sizeof(type)))
#define GC_NEW_ATOMIC(type) ((type *)GC_MALLOC_ATOMIC(sizeof(type)))
#define GC_NEW_UNCOLLECTABLE(type) ((type *)GC_MALLOC_UNCOLLECTABLE(sizeof(type)))
