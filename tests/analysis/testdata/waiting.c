/* Writes a line, and waits for the end of its input. */
#include <gc.h>
#include <unistd.h>

static void *volatile kept;

__attribute__((noipa)) static int wait_for_end(void) {
  void *volatile local = GC_MALLOC(50000);
  char byte;
  return write(1, "\n", 1) != 1 || read(0, &byte, 1) != 0 || !local;
}

int main(void) {
  GC_INIT();
  kept = GC_MALLOC(90000);
  return wait_for_end();
}
