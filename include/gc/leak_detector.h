/* Finds leaks in a program written for malloc and free. Include this in each of
 * its files, call GC_set_find_leak(1) and GC_INIT() first, and CHECK_LEAKS()
 * wherever a report is wanted. */
#ifndef GC_LEAK_DETECTOR_H
#define GC_LEAK_DETECTOR_H

#ifndef GC_DEBUG
#define GC_DEBUG
#endif
#include "gc.h"

/* The declarations must be read before the macros below exist. */
#ifndef GC_DONT_INCLUDE_STDLIB
#include <stdlib.h>
#include <string.h>
#endif

#ifndef CHECK_LEAKS
#define CHECK_LEAKS() GC_gcollect()
#endif

#ifndef GC_BUILD

#undef malloc
#define malloc(size) GC_MALLOC(size)
#undef calloc
#define calloc(count, size) GC_MALLOC((count) * (size))
#undef realloc
#define realloc(object, size) GC_REALLOC(object, size)
#undef free
#define free(object) GC_FREE(object)
#undef strdup
#define strdup(string) GC_STRDUP(string)
#undef strndup
#define strndup(string, limit) GC_STRNDUP(string, limit)
#undef memalign
#define memalign(alignment, size) GC_memalign(alignment, size)
#undef posix_memalign
#define posix_memalign(result, alignment, size) GC_posix_memalign(result, alignment, size)
#undef malloc_usable_size
#define malloc_usable_size(object) GC_size(object)

#endif

#endif
