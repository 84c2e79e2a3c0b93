/* Notices a block's address on its way through the kernel, where no collection could see it. A message is
   examined once it has been sent, which shows that it can be read. Until then it keeps the block alive itself. */
#include "malloc.h"

#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/msg.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fwrite_unlocked

#define EACH_CALL(apply) \
    apply(write) apply(writev) apply(vmsplice) apply(fwrite) apply(fwrite_unlocked) apply(eventfd_write) \
    apply(send) apply(sendto) apply(sendmsg) apply(sendmmsg) apply(mq_send) apply(mq_timedsend) apply(msgsnd) \
    apply(sigqueue) apply(pthread_sigqueue) apply(mq_notify) apply(getaddrinfo_a) \
    apply(aio_read) apply(aio_write) apply(aio_fsync) apply(lio_listio)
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

enum { STRIDE = 16 };

/* Whether a pointer may start in the next STRIDE bytes. It ends in one of the heap's sixth bytes, and two zeros. */
static bool may_start_pointer(const char *at) {
    enum { SIXTH = 5 };
    typedef uint8_t bytes __attribute__((vector_size(STRIDE), aligned(1)));
    uint8_t lowest = tansu_view.base >> 8 * SIXTH, others = ((tansu_view.base + tansu_view.size) >> 8 * SIXTH) - lowest;
    bytes sixths = *(const bytes *)(at + SIXTH), tops = *(const bytes *)(at + SIXTH + 1) | *(const bytes *)(at + SIXTH + 2);
    return (unsigned __int128)((sixths - lowest <= others) & (tops == 0));
}

/* Most messages are text, and have no zero. */
static bool holds_pointer(const char *message, size_t size) {
    void *word;
    if (size < sizeof word || tansu_pointers_left || !memchr(message, 0, size)) return false;
    size_t places = size - sizeof word + 1;
    for (size_t first = 0; first < places; first += STRIDE) {
        if (first + STRIDE <= places && likely(!may_start_pointer(message + first))) continue;
        for (size_t at = first; at < first + STRIDE && at < places; at++) {
            memcpy(&word, message + at, sizeof word);
            if (is_in_heap(word) && tansu_base(word)) return true;
        }
    }
    return false;
}

static void note_departure(void) { __atomic_store_n(&tansu_pointers_left, true, __ATOMIC_SEQ_CST); }

/* Without a descriptor, fd is -1. */
static void examine(int fd, const void *message, size_t size) {
    if (holds_pointer(message, size) && is_channel(fd)) note_departure();
}

/* Nothing can be put between stdio and the kernel, so a message is examined as it enters the stream. */
static size_t after_buffering(FILE *stream, const void *items, size_t size, size_t count) {
    if (stream->_fileno >= 0) examine(stream->_fileno, items, size * count);
    return count;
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

ssize_t vmsplice(int fd, const struct iovec *parts, size_t count, unsigned flags) {
    return after_sending(fd, parts, NEXT(vmsplice)(fd, parts, count, flags));
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    return after_buffering(stream, items, size, NEXT(fwrite)(items, size, count, stream));
}

size_t fwrite_unlocked(const void *items, size_t size, size_t count, FILE *stream) {
    return after_buffering(stream, items, size, NEXT(fwrite_unlocked)(items, size, count, stream));
}

int eventfd_write(int fd, eventfd_t value) {
    examine(-1, &value, sizeof value);
    return NEXT(eventfd_write)(fd, value);
}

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

int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
    int sent = NEXT(sendmmsg)(fd, messages, count, flags);
    for (int i = 0; i < sent; i++) after_sending(fd, messages[i].msg_hdr.msg_iov, messages[i].msg_len);
    return sent;
}

static int after_queueing(const void *message, size_t size, int result) {
    if (result == 0) examine(-1, message, size);
    return result;
}

int mq_send(mqd_t queue, const char *message, size_t size, unsigned priority) {
    return after_queueing(message, size, NEXT(mq_send)(queue, message, size, priority));
}

int mq_timedsend(mqd_t queue, const char *message, size_t size, unsigned priority, const struct timespec *deadline) {
    return after_queueing(message, size, NEXT(mq_timedsend)(queue, message, size, priority, deadline));
}

int msgsnd(int queue, const void *message, size_t size, int flags) {
    return after_queueing(message, sizeof(long) + size, NEXT(msgsnd)(queue, message, size, flags));
}

int sigqueue(pid_t process, int signal, const union sigval value) {
    examine(-1, &value, sizeof value);
    return NEXT(sigqueue)(process, signal, value);
}

int pthread_sigqueue(pthread_t thread, int signal, const union sigval value) {
    examine(-1, &value, sizeof value);
    return NEXT(pthread_sigqueue)(thread, signal, value);
}

/* glibc queues these signals itself, and has forgotten the request by the time that they are taken. */
static void examine_signal(const struct sigevent *event) {
    if (event && event->sigev_notify == SIGEV_SIGNAL && event->sigev_signo) examine(-1, &event->sigev_value, sizeof event->sigev_value);
}

/* What a thread is to be started with also waits in the kernel, and that includes glibc's copy of its attributes. */
int mq_notify(mqd_t queue, const struct sigevent *event) {
    examine_signal(event);
    if (event && event->sigev_notify == SIGEV_THREAD) {
        examine(-1, &event->sigev_value, sizeof event->sigev_value);
        if (event->sigev_notify_attributes) note_departure();
    }
    return NEXT(mq_notify)(queue, event);
}

int getaddrinfo_a(int mode, struct gaicb *requests[restrict], int count, struct sigevent *restrict event) {
    if (mode == GAI_NOWAIT) examine_signal(event);
    return NEXT(getaddrinfo_a)(mode, requests, count, event);
}

static struct aiocb *examined(struct aiocb *request) {
    if (request) examine_signal(&request->aio_sigevent);
    return request;
}

int aio_read(struct aiocb *request) { return NEXT(aio_read)(examined(request)); }
int aio_write(struct aiocb *request) { return NEXT(aio_write)(examined(request)); }
int aio_fsync(int operation, struct aiocb *request) { return NEXT(aio_fsync)(operation, examined(request)); }

int lio_listio(int mode, struct aiocb *const requests[restrict], int count, struct sigevent *restrict event) {
    if (mode == LIO_NOWAIT) examine_signal(event);
    for (int i = 0; i < count; i++) examined(requests[i]);
    return NEXT(lio_listio)(mode, requests, count, event);
}

/* Offsets have 64 bits either way. */
#define ALSO_64(name) __asm__(".globl " #name "64\n.set " #name "64, " #name);
ALSO_64(aio_read) ALSO_64(aio_write) ALSO_64(aio_fsync) ALSO_64(lio_listio)
