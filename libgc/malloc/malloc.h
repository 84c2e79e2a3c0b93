/* What the files of libtansu-malloc.so share. The rest of that library is libgc, with its names hidden. */
#include "../shim/slots.h"

#pragma GCC visibility push(hidden)

/* These are Go's. */
void *tansu_allocate_block(size_t size, size_t alignment);
void tansu_free_block(void *block, bool looks_freed);
void *tansu_renote_site(void *block, size_t size);
bool tansu_trim(void);

#pragma GCC visibility pop
