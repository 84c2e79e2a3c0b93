/* Notices a block's address on its way through the kernel, where no collection could see it. A message is
   examined once it has been sent, which shows that it can be read. Until then it keeps the block alive itself. */
#include "malloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <mqueue.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Pointers travel in short messages. */
enum { LONGEST_EXAMINED = 512 };

#define EACH_CALL(apply) \
    apply(write) apply(writev) apply(send) apply(sendto) apply(sendmsg) apply(mq_send) apply(sigqueue) apply(pthread_sigqueue)
#define DECLARE(name) __typeof__(name) *name;
#define FIND(name) next.name = dlsym(RTLD_NEXT, #name);

static struct { EACH_CALL(DECLARE) } next;

/* A signal handler may make these calls, and must not be the one to call dlsym. Another constructor may be. */
static __attribute__((constructor)) void find_next(void) { EACH_CALL(FIND) }

#define NEXT(name) (next.name ? next.name : (find_next(), next.name))

static bool is_channel(int fd) {
    struct stat status;
    int saved_errno = errno;
    bool channel = fstat(fd, &status) != 0 || (!S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode));
    errno = saved_errno;
    return channel;
}

/* Without a descriptor, fd is -1. */
static void examine(int fd, const void *message, size_t size) {
    for (size_t at = 0; at + sizeof(void *) <= size && size <= LONGEST_EXAMINED; at++) {
        void *word;
        memcpy(&word, (const char *)message + at, sizeof word);
        if (is_in_heap(word) && !tansu_pointers_left && tansu_base(word)) {
            if (is_channel(fd)) __atomic_store_n(&tansu_pointers_left, true, __ATOMIC_SEQ_CST);
            return;
        }
    }
}

static ssize_t after_sending(int fd, const struct iovec *parts, ssize_t sent) {
    for (ssize_t rest = sent; rest > 0; rest -= parts++->iov_len)
        examine(fd, parts->iov_base, parts->iov_len < (size_t)rest ? parts->iov_len : (size_t)rest);
    return sent;
}

static ssize_t after_sending_one(int fd, const void *message, ssize_t sent) {
    return after_sending(fd, &(struct iovec){(void *)message, sent}, sent);
}

ssize_t write(int fd, const void *message, size_t size) { return after_sending_one(fd, message, NEXT(write)(fd, message, size)); }
ssize_t writev(int fd, const struct iovec *parts, int count) { return after_sending(fd, parts, NEXT(writev)(fd, parts, count)); }

ssize_t send(int fd, const void *message, size_t size, int flags) {
    return after_sending_one(fd, message, NEXT(send)(fd, message, size, flags));
}

ssize_t sendto(int fd, const void *message, size_t size, int flags, __CONST_SOCKADDR_ARG address, socklen_t address_size) {
    return after_sending_one(fd, message, NEXT(sendto)(fd, message, size, flags, address, address_size));
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    ssize_t sent = NEXT(sendmsg)(fd, message, flags);
    return sent > 0 ? after_sending(fd, message->msg_iov, sent) : sent;
}

int mq_send(mqd_t queue, const char *message, size_t size, unsigned priority) {
    int result = NEXT(mq_send)(queue, message, size, priority);
    if (result == 0) examine(-1, message, size);
    return result;
}

int sigqueue(pid_t process, int signal, const union sigval value) {
    examine(-1, &value, sizeof value);
    return NEXT(sigqueue)(process, signal, value);
}

int pthread_sigqueue(pthread_t thread, int signal, const union sigval value) {
    examine(-1, &value, sizeof value);
    return NEXT(pthread_sigqueue)(thread, signal, value);
}
