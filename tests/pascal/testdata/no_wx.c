/* Runs a command that may not have memory both writable and executable. */
#include <sys/prctl.h>
#include <unistd.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1, UNSUPPORTED = 77 };

int main(int count, char **arguments) {
  if (count < 2 || prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L) != 0)
    return UNSUPPORTED;
  execv(arguments[1], arguments + 1);
  return 127;
}
