/* The ways in to a snapshot that need the C library. */
#include "private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_and_close(int fd, bool durably) {
    if (fd < 0) return errno;
    int error = tansu_snapshot_to(fd);
    if (!error && durably && fsync(fd)) error = errno;
    return close(fd) && !error ? errno : error;
}

int tansu_snapshot(const char *path) {
    if (!path) return EINVAL;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) return write_and_close(open(path, O_WRONLY | O_CLOEXEC), false);
    char *target = realpath(path, NULL), *draft;
    int error = ENOMEM;
    if (asprintf(&draft, "%s.XXXXXX", target ?: path) >= 0) {
        int fd = mkostemp(draft, O_CLOEXEC);
        error = write_and_close(fd, true);
        if (!error && rename(draft, target ?: path)) error = errno;
        if (error && fd >= 0) unlink(draft);
        free(draft);
    }
    free(target);
    return error;
}

void tansu_snapshot_of_copy(void *request) { _exit(tansu_serve_debugger(request)); }

void tansu_expect_process_exit(void) { atexit(tansu_process_exiting); }
