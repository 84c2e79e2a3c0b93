/* Ways of hiding a pointer that can be noticed. Reclaiming stops, and one line says why. */
#include "blocks.h"

#include <aio.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <mqueue.h>
#include <netdb.h>
#include <sys/eventfd.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* Leaks far more than it takes to start a collection. */
static void check_nothing_is_reused(keeper *hide_block) {
  await_collection();
  struct batch batch = place_blocks(hide_block);
  for (size_t round = 0; round < (getenv("TANSU_STRESS") ? 2 : 80); round++)
    CHECK_EQ(leak_over(batch.kept), 0);
  check_intact(&batch);
}

/* Tells the driver what Tansu must have said. */
static void check_stops(keeper *hide_block, const char *reason) {
  check_nothing_is_reused(hide_block);
  printf("notice: %s\n", reason);
}

static void set_up_io_uring(size_t index, UNUSED char *block) {
  if (index == 0 && syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){0}) < 0)
    skip_for("io_uring is not available");
}

CASE(io_uring) {
  check_stops(set_up_io_uring, "io_uring");
}

static void set_up_kernel_aio(size_t index, UNUSED char *block) {
  if (index == 0 && syscall(SYS_io_setup, 4, &(aio_context_t){0}) < 0)
    skip_for("kernel AIO is not available");
}

CASE(kernel_aio) {
  check_stops(set_up_kernel_aio, "AIO");
}

static int ends[2];

static int open_socket_pair(int pair[2]) {
  return socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
}

/* The message has the pointer in the middle, as an event for another thread would. */
#define SENT(id, open_ends, call, reason)                         \
  static void send_##id(size_t index, char *block) {              \
    struct { size_t kind; char *block; int flags; } message = {index, block, 1}; \
    UNUSED struct iovec parts[] = {{&index, sizeof index}, {&message, sizeof message}}; \
    CHECK_GE(call, sizeof message);                               \
  }                                                               \
  CASE(id) {                                                      \
    CHECK_EQ(open_ends(ends), 0);                                 \
    check_stops(send_##id, reason);                               \
  }

SENT(written_to_a_pipe, pipe, write(ends[1], &message, sizeof message), "pipe")
SENT(gathered_into_a_pipe, pipe, writev(ends[1], parts, 2), "pipe")
SENT(written_to_a_socket, open_socket_pair, write(ends[1], &message, sizeof message), "socket")
SENT(sent_to_a_socket, open_socket_pair, send(ends[1], &message, sizeof message, 0), "socket")
SENT(sent_to_an_address, open_socket_pair, sendto(ends[1], &message, sizeof message, 0, NULL, 0), "socket")
SENT(sent_as_a_message, open_socket_pair, sendmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0), "socket")

SENT(sent_among_messages, open_socket_pair,
     sendmmsg(ends[1], &(struct mmsghdr){.msg_hdr = {.msg_iov = parts, .msg_iovlen = 2}}, 1, 0) * sizeof message, "socket")

static size_t write_in_long_message(const void *message, size_t size) {
  char text[700];
  memset(text, 'n', sizeof text);
  memcpy(text + sizeof text - size, message, size);
  return write(ends[1], text, sizeof text);
}

static size_t write_through(size_t (*put)(const void *, size_t, size_t, FILE *), const void *message, size_t size) {
  static FILE *stream;
  stream = stream ?: fdopen(ends[1], "w");
  size_t written = put(message, size, 1, stream) * size;
  CHECK_EQ(fflush(stream), 0);
  return written;
}

SENT(written_in_a_long_message, pipe, write_in_long_message(&message, sizeof message), "pipe")
SENT(written_through_stdio, pipe, write_through(fwrite, &message, sizeof message), "pipe")
SENT(written_through_unlocked_stdio, pipe, write_through(fwrite_unlocked, &message, sizeof message), "pipe")

static size_t offset_in_message;

static void write_and_grow(void) {
  char message[48] = {0}, *block = malloc(1);
  memcpy(message + offset_in_message, &block, sizeof block);
  CHECK_EQ(dup2(STDOUT_FILENO, STDERR_FILENO), STDERR_FILENO);
  CHECK_EQ(write(ends[1], message, sizeof message), sizeof message);
  for (size_t i = 0; i < 20; i++)
    KEEP_ALIVE(malloc(8 * MIB));
}

CASE(written_at_any_offset) {
  CHECK_EQ(pipe(ends), 0);
  for (offset_in_message = 0; offset_in_message <= 40; offset_in_message++)
    CHECK_CONTAINS(run_in_child(write_and_grow).out, "pipe");
}

static void count_in_an_eventfd(UNUSED size_t index, char *block) {
  CHECK_EQ(eventfd_write(eventfd(0, 0), (eventfd_t)block), 0);
}

CASE(counted_in_an_eventfd) {
  check_stops(count_in_an_eventfd, "pipe");
}

static void splice_first(size_t index, char *block) {
  if (index == 0)
    CHECK_EQ(vmsplice(ends[1], &(struct iovec){&block, sizeof block}, 1, 0), sizeof block);
}

CASE(spliced_into_a_pipe) {
  CHECK_EQ(pipe(ends), 0);
  check_stops(splice_first, "pipe");
}

static void put_in_a_system_v_queue(UNUSED size_t index, char *block) {
  struct { long type; char *block; } message = {1, block};
  int queue = msgget(IPC_PRIVATE, 0600);
  if (queue < 0)
    skip_for("System V queues are not available");
  int result = msgsnd(queue, &message, sizeof block, 0);
  CHECK_EQ(msgctl(queue, IPC_RMID, NULL), 0);
  CHECK_EQ(result, 0);
}

CASE(sent_to_a_system_v_queue) {
  check_stops(put_in_a_system_v_queue, "pipe");
}

static mqd_t open_posix_queue(void) {
  char name[32];
  snprintf(name, sizeof name, "/tansu-%d", getpid());
  mqd_t queue = mq_open(name, O_CREAT | O_WRONLY, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = sizeof(char *)});
  if (queue < 0)
    skip_for("POSIX queues are not available");
  CHECK_EQ(mq_unlink(name), 0);
  return queue;
}

static void put_in_a_posix_queue(UNUSED size_t index, char *block) {
  CHECK_EQ(mq_timedsend(open_posix_queue(), (char *)&block, sizeof block, 0, &(struct timespec){0}), 0);
}

CASE(sent_to_a_posix_queue) {
  check_stops(put_in_a_posix_queue, "pipe");
}

static void block_first_real_time_signal(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGRTMIN);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void queue_for_process(UNUSED size_t index, char *block) {
  block_first_real_time_signal();
  CHECK_EQ(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_ptr = block}), 0);
}

CASE(queued_with_a_signal) {
  check_stops(queue_for_process, "signal");
}

static void queue_for_thread(UNUSED size_t index, char *block) {
  block_first_real_time_signal();
  CHECK_EQ(pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){.sival_ptr = block}), 0);
}

CASE(queued_for_a_thread) {
  check_stops(queue_for_thread, "signal");
}

static void ignore_value(UNUSED union sigval value) {}

/* The call asks for a signal that carries the block, in `event` or in `request`. */
#define NOTIFIED(id, call)                                                                                      \
  static void notify_##id(size_t index, char *block) {                                                          \
    static char byte;                                                                                           \
    UNUSED static struct aiocb request, plain;                                                                  \
    if (index > 0)                                                                                              \
      return;                                                                                                   \
    block_first_real_time_signal();                                                                             \
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_ptr = block}; \
    request = plain = (struct aiocb){.aio_fildes = new_scratch_file(), .aio_buf = &byte, .aio_nbytes = 1};      \
    request.aio_sigevent = event;                                                                               \
    CHECK_EQ(call, 0);                                                                                          \
  }                                                                                                             \
  CASE(id) { check_stops(notify_##id, "signal"); }

NOTIFIED(signalled_after_a_read, aio_read(&request))
NOTIFIED(signalled_after_a_write, aio_write64((struct aiocb64 *)&request))
NOTIFIED(signalled_after_a_sync, aio_fsync(O_SYNC, &request))
NOTIFIED(signalled_after_a_listed_request, lio_listio(LIO_NOWAIT, (struct aiocb *[]){NULL, &request}, 2, NULL))
NOTIFIED(signalled_after_a_list, lio_listio(LIO_NOWAIT, (struct aiocb *[]){&plain}, 1, &event))
NOTIFIED(signalled_after_no_lookups, getaddrinfo_a(GAI_NOWAIT, (struct gaicb *[]){NULL}, 1, &event))
NOTIFIED(signalled_by_a_queue, mq_notify(open_posix_queue(), &event))
NOTIFIED(given_to_the_thread_of_a_queue,
         mq_notify(open_posix_queue(), &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = ignore_value, .sigev_value = event.sigev_value}))

/* A file system gives the kernel its records' addresses, as file handles and node numbers. */
static void open_fuse(size_t index, UNUSED char *block) {
  if (index == 0 && open("/dev/fuse", O_RDWR) < 0)
    skip_for("FUSE is not available");
}

CASE(file_system_in_user_space) {
  check_stops(open_fuse, "FUSE");
}

static void keep_in_protected_block(size_t index, char *block) {
  static char **page;
  page = page ?: valloc(PAGE);
  page[index] = block;
  if (index == BATCH - 1)
    CHECK_EQ(mprotect(page, PAGE, PROT_NONE), 0);
}

CASE(protected_block) {
  check_stops(keep_in_protected_block, "protect");
}

static void leak_with_stderr_as_stdout(void) {
  CHECK_EQ(dup2(STDOUT_FILENO, STDERR_FILENO), STDERR_FILENO);
  for (size_t i = 0; i < 80; i++)
    filled(MIB, LEAKED_BYTE);
}

CASE(block_withheld_from_a_child) {
  char *block = valloc(MIB);
  CHECK_EQ(madvise(block, MIB, MADV_DONTFORK), 0);
  CHECK_CONTAINS(run_in_child(leak_with_stderr_as_stdout).out, "not mapped");
  KEEP_ALIVE(block);
}

/* A case starts in an empty folder. */
static void lose_procfs(size_t index, UNUSED char *block) {
  if (index == 0 && chroot(".") != 0 && (unshare(CLONE_NEWUSER) != 0 || chroot(".") != 0))
    skip_for("chroot is not permitted");
}

CASE(no_procfs) {
  check_stops(lose_procfs, "/proc");
}

CASE(no_procfs_beside_a_thread) {
  if (getuid() != 0)
    skip_for("only root can chroot with threads");
  start_thread(pause_thread);
  check_stops(lose_procfs, "/proc");
}

static void install_filter(size_t index, UNUSED char *block) {
  struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  if (index == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) != 0)
    skip_for("seccomp is not available");
}

CASE(seccomp_filter) {
  check_stops(install_filter, "seccomp");
}

static void hide_with_stderr_as_stdout(void) {
  CHECK_EQ(dup2(STDOUT_FILENO, STDERR_FILENO), STDERR_FILENO);
  check_nothing_is_reused(queue_for_process);
}

CASE(notice_goes_to_the_log_of_a_daemon) {
  CHECK_CONTAINS(STDOUT_OF(hide_with_stderr_as_stdout()), "signal");
}

CASE(notice_stays_out_of_a_file_that_took_the_place_of_stderr) {
  CHECK_EMPTY(STDERR_OF(check_nothing_is_reused(queue_for_process)));
}

CASE(warning_stays_out_of_a_file_that_took_the_place_of_stderr) {
  CHECK_EMPTY(STDERR_OF(check_nothing_is_reused(lose_procfs)));
}

/* The controls: these uses hide nothing, and the driver requires silence. */

CASE(plain_data_in_a_pipe_stops_nothing) {
  CHECK_EQ(pipe(ends), 0);
  char *text = filled(1000, 'x');
  CHECK_EQ(write(ends[1], text, 1000), 1000);
  CHECK_EQ(write(ends[1], &ends, sizeof ends), sizeof ends);
  CHECK_GT(dprintf(ends[1], "%p", text), 0);
  hold_and_collect();
}

CASE(pointers_in_a_file_or_a_memory_stream_stop_nothing) {
  char *block = filled(1000, 'x'), *text;
  size_t size;
  CHECK_EQ(fwrite(&block, sizeof block, 1, tmpfile()), 1);
  CHECK_EQ(fwrite(&block, sizeof block, 1, open_memstream(&text, &size)), 1);
  hold_and_collect();
}

CASE(protecting_other_memory_stops_nothing) {
  CHECK_EQ(mprotect(map_memory(PAGE), PAGE, PROT_NONE), 0);
  hold_and_collect();
}

CASE(writing_from_a_bad_address_fails_as_usual) {
  CHECK_EQ(pipe(ends), 0);
  void *page = map_memory(PAGE);
  CHECK_EQ(mprotect(page, PAGE, PROT_NONE), 0);
  CHECK_EQ(write(ends[1], page, 64), -1);
  CHECK_EQ(errno, EFAULT);
}
