/* Part of gc.h: where the collector looks for pointers, and what counts as one.
 * A range runs from start up to, but not including, end. It need not be aligned. */

GC_API void GC_add_roots(void *start, void *end);

/* Removes the added ranges that lie wholly inside this one. */
GC_API void GC_remove_roots(void *start, void *end);
GC_API void GC_clear_roots(void);

/* Promises that a range of static data holds no pointers; and withdraws all such promises. */
GC_API void GC_exclude_static_roots(void *start, void *end);
GC_API void GC_clear_exclusion_table(void);

/* With no_dls, the data of the program and of its libraries is not scanned. */
GC_API void GC_set_no_dls(int enabled);
GC_API int GC_get_no_dls(void);
GC_API GC_ATTR_DEPRECATED int GC_no_dls;

/* A filter that says whether to scan a library's data segment. It runs under the lock. */
typedef int (*GC_has_static_roots_func)(const char *library, void *start, size_t size);
GC_API void GC_register_has_static_roots_callback(GC_has_static_roots_func filter);

/* By default a pointer to any byte of an object, or just past it, keeps it alive.
 * With 0, set before GC_INIT(), pointers in the heap and in static data count
 * only at the object's start and at the registered displacements. */
GC_API void GC_set_all_interior_pointers(int enabled);
GC_API int GC_get_all_interior_pointers(void);
GC_API GC_ATTR_DEPRECATED int GC_all_interior_pointers;

GC_API void GC_register_displacement(size_t offset);
GC_API void GC_debug_register_displacement(size_t offset);

#ifdef GC_DEBUG
#define GC_REGISTER_DISPLACEMENT(offset) GC_debug_register_displacement(offset)
#else
#define GC_REGISTER_DISPLACEMENT(offset) GC_register_displacement(offset)
#endif
