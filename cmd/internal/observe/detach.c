/* The observer forks before Go's runtime starts, and the first process exits. So the program, which
 * waits for that, never has it as a child. It keeps none of the descriptors that were meant for the program. */
#define _GNU_SOURCE
#include <string.h>
#include <unistd.h>

enum { LAST_GIVEN_DESCRIPTOR = 5 };

__attribute__((constructor)) static void detach(int count, char **arguments) {
  if (count != 2 || strcmp(arguments[1], "observe") != 0)
    return;
  closefrom(LAST_GIVEN_DESCRIPTOR + 1);
  pid_t child = fork();
  if (child != 0)
    _exit(child < 0);
}
