/* Asks the kernel itself whether it reports written pages, so that a collector
 * which wrongly gives up tracking fails the tests instead of skipping them. */
#ifndef TRACKING_H
#define TRACKING_H

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline bool kernel_tracks_writes(void) {
  /* Older headers lack these. PAGEMAP_SCAN came in the same release as the last. */
  enum { USER_MODE_ONLY = 1, PROTECT_UNPOPULATED = 1 << 13, PROTECT_ASYNCHRONOUSLY = 1 << 15 };

  if (prctl(PR_GET_SECCOMP) != 0 || access("/proc/self/pagemap", R_OK) != 0)
    return false;
  int descriptor = (int)syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY);
  if (descriptor < 0)
    return false;
  struct uffdio_api request = {UFFD_API, PROTECT_UNPOPULATED | PROTECT_ASYNCHRONOUSLY, 0};
  bool granted = ioctl(descriptor, UFFDIO_API, &request) == 0;
  close(descriptor);
  return granted;
}

#endif
