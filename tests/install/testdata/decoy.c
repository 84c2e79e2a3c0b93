/* Stands for some other libgc. */
#include <stdlib.h>

void *GC_malloc(size_t size) {
  return calloc(1, size);
}
