/* Three leaks. Each line that allocates one ends in its name. */
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noipa))

static void *volatile latest;
static void *volatile kept;

KEEP static void lose_buffer(void) {
  latest = malloc(3000); /* buffer */
}

KEEP static void lose_name(const char *name) {
  latest = strdup(name); /* name */
}

static inline __attribute__((always_inline)) void lose_inlined(void) {
  latest = calloc(10, 10); /* inlined */
}

KEEP static void scrub_stack(void) {
  char used[16384];
  explicit_bzero(used, sizeof used);
}

int main(void) {
  for (int i = 0; i < 100; i++) {
    lose_buffer();
    lose_name("a name");
    lose_inlined();
  }
  latest = kept = malloc(1 << 20);
  scrub_stack();
}
