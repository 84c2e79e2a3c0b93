/* Before any Go code runs, Go's runtime handles ignored signals, unblocks blocked
 * ones, and opens /dev/null on closed standard streams. Only a constructor runs
 * early enough to see how the process was started. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool was_ignored[NSIG];
static bool was_closed[STDERR_FILENO + 1];

/* Read and set by system call, since a preloaded libgc filters the library's calls. */
static uint64_t signal_mask;

__attribute__((constructor)) static void record_inherited_state(void) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    was_ignored[number] = sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
  }
  for (int stream = 0; stream <= STDERR_FILENO; stream++)
    was_closed[stream] = fcntl(stream, F_GETFD) < 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, NULL, &signal_mask, sizeof signal_mask);
}

/* Signals that have a handler need nothing: exec gives them their default action. */
void restore_inherited_state(void) {
  for (int number = 1; number < NSIG; number++) {
    if (was_ignored[number])
      signal(number, SIG_IGN);
  }
  for (int stream = 0; stream <= STDERR_FILENO; stream++) {
    if (was_closed[stream])
      fcntl(stream, F_SETFD, FD_CLOEXEC);
  }
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signal_mask, NULL, sizeof signal_mask);
}
