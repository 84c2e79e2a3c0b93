/* Prints the real path of the library that supplies GC_malloc. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gc.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  Dl_info library;
  char path[PATH_MAX];
  if (GC_malloc(16) == NULL || !dladdr((void *)GC_malloc, &library) || !realpath(library.dli_fname, path))
    return 1;
  puts(path);
  return 0;
}
