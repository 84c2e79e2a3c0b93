/* Objects with a known layout, in which only some words can be pointers:
 *
 *     GC_word bitmap[GC_BITMAP_SIZE(struct node)] = {0};
 *     GC_set_bit(bitmap, GC_WORD_OFFSET(struct node, next));
 *     GC_descr layout = GC_make_descriptor(bitmap, GC_WORD_LEN(struct node));
 *     struct node *node = GC_MALLOC_EXPLICITLY_TYPED(sizeof *node, layout); */
#ifndef GC_TYPED_H
#define GC_TYPED_H

#include "gc.h"

GC_BEGIN_DECLS

/* Bit n is set if word n of the object can be a pointer. */
typedef GC_word *GC_bitmap;

#define GC_WORDSZ (8 * sizeof(GC_word))
#define GC_get_bit(bitmap, n) (((bitmap)[(n) / GC_WORDSZ] >> ((n) % GC_WORDSZ)) & 1)
#define GC_set_bit(bitmap, n) ((bitmap)[(n) / GC_WORDSZ] |= (GC_word)1 << ((n) % GC_WORDSZ))

/* In words: a field's place, a type's size, and the size of its bitmap. */
#define GC_WORD_OFFSET(type, field) (offsetof(type, field) / sizeof(GC_word))
#define GC_WORD_LEN(type) (sizeof(type) / sizeof(GC_word))
#define GC_BITMAP_SIZE(type) ((GC_WORD_LEN(type) + GC_WORDSZ - 1) / GC_WORDSZ)

/* Descriptors are never freed: make one for each type, and keep it. Words past
 * the given length are not pointers. */
typedef GC_word GC_descr;
GC_API GC_descr GC_make_descriptor(const GC_word *bitmap, size_t length);

/* Typed objects are cleared, and cannot be given to GC_realloc. */
GC_API GC_ALLOCATES(1) void *GC_malloc_explicitly_typed(size_t size, GC_descr layout);
GC_API GC_ALLOCATES(1) void *GC_malloc_explicitly_typed_ignore_off_page(size_t size, GC_descr layout);

/* An array, in which layout describes each element. */
GC_API GC_ATTR_MALLOC GC_ATTR_CALLOC_SIZE(1, 2) void *GC_calloc_explicitly_typed(
    size_t count, size_t element_size, GC_descr layout);

/* The checking allocator has no typed form, so it scans every word. */
#ifdef GC_DEBUG
#define GC_MALLOC_EXPLICITLY_TYPED(size, layout) ((void)(layout), GC_MALLOC(size))
#define GC_CALLOC_EXPLICITLY_TYPED(count, size, layout) ((void)(layout), GC_MALLOC((count) * (size)))
#else
#define GC_MALLOC_EXPLICITLY_TYPED(size, layout) GC_malloc_explicitly_typed(size, layout)
#define GC_CALLOC_EXPLICITLY_TYPED(count, size, layout) GC_calloc_explicitly_typed(count, size, layout)
#endif

GC_END_DECLS

#endif
