/* The sizes behind the free lists that a client keeps for gc_inline.h. */
#ifndef GC_TINY_FL_H
#define GC_TINY_FL_H

/* Sizes are counted in granules. */
#ifndef GC_GRANULE_BYTES
#define GC_GRANULE_BYTES 16
#define GC_GRANULE_WORDS 2
#endif

#define GC_WORDS_TO_GRANULES(words) ((words) >> 1)

/* List n of an array of this many holds objects of n granules. */
#ifndef GC_TINY_FREELISTS
#define GC_TINY_FREELISTS 25
#endif

#define GC_RAW_BYTES_FROM_INDEX(index) ((index) * GC_GRANULE_BYTES)

#endif
