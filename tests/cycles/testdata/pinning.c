/* The kernel does not report its own writes to pinned pages, such as io_uring's fixed buffers. */
#include "places.h"

#include <linux/capability.h>
#include <linux/io_uring.h>
#include <sys/uio.h>

enum { BUFFER_WORDS = 64 * 1024 };

/* A ring of one entry, so that every index into its submission queue is zero. */
static struct {
  int descriptor;
  struct io_uring_params layout;
  char *queues;
  struct io_uring_sqe *request;
  int pipe[2];
} ring;

static void *map_ring(size_t size, off_t offset) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, offset);
  CHECK(memory != MAP_FAILED);
  return memory;
}

static void open_ring(void) {
  ring.descriptor = syscall(SYS_io_uring_setup, 1, &ring.layout);
  if (ring.descriptor < 0 || !(ring.layout.features & IORING_FEAT_SINGLE_MMAP))
    skip_for("the kernel refuses io_uring");
  ring.queues = map_ring(4 * KIB, IORING_OFF_SQ_RING);
  ring.request = map_ring(sizeof *ring.request, IORING_OFF_SQES);
  CHECK_EQ(pipe(ring.pipe), 0);
}

static _Atomic uint32_t *ring_field(uint32_t offset) {
  return (_Atomic uint32_t *)(ring.queues + offset);
}

static void read_into_fixed_buffer(void **holder, size_t word, void *pointer) {
  CHECK_EQ(write(ring.pipe[1], &pointer, sizeof pointer), sizeof pointer);
  *ring.request = (struct io_uring_sqe){
      .opcode = IORING_OP_READ_FIXED, .fd = ring.pipe[0], .addr = (uintptr_t)&holder[word], .len = sizeof pointer};
  ++*ring_field(ring.layout.sq_off.tail);
  CHECK_EQ(syscall(SYS_io_uring_enter, ring.descriptor, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0), 1);
  ++*ring_field(ring.layout.cq_off.head);
  CHECK_EQ(holder[word], pointer);
  barrier(holder);
  GC_reachable_here(pointer);
}

static NOINLINE void pin_places(void) {
  struct iovec buffer = {reveal(places[0].holder), BUFFER_WORDS * sizeof(void *)};
  if (syscall(SYS_io_uring_register, ring.descriptor, IORING_REGISTER_BUFFERS, &buffer, 1) != 0)
    skip_for("the kernel refuses fixed buffers");
  write_pointer = read_into_fixed_buffer;
}

static void unpin_places(void) {
  CHECK_EQ(syscall(SYS_io_uring_register, ring.descriptor, IORING_UNREGISTER_BUFFERS, NULL, 0), 0);
  write_pointer = store;
}

/* Returns whether the process had it. */
static bool drop_right_to_lock_memory(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
  CHECK_EQ(syscall(SYS_capget, &header, sets), 0);
  bool had = sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK);
  sets[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
  CHECK_EQ(syscall(SYS_capset, &header, sets), 0);
  return had;
}

static void exit_with_right_to_lock_memory(void) {
  _exit(drop_right_to_lock_memory());
}

/* Some kernels leave the buffers of a ring out of VmPin if its maker had CAP_IPC_LOCK, as root does. */
enum maker { ORDINARY, PRIVILEGED };

static void start_with_buffer(enum maker maker) {
  if (maker == ORDINARY)
    drop_right_to_lock_memory();
  else if (wait_status_after(exit_with_right_to_lock_memory) == 0)
    skip_for("the process lacks CAP_IPC_LOCK");
  open_ring();
  start();
  make_places(GC_malloc, 1, BUFFER_WORDS);
  await_kind(expected_kind);
}

CASE(collections_are_full_while_pages_are_pinned) {
  start_with_buffer(ORDINARY);
  pin_places();
  check_survival(plant_young_objects());
  check_writes_without_kernel();
  unpin_places();
  check_tracking_recovers();
}

CASE(pinned_by_a_privileged_process) {
  start_with_buffer(PRIVILEGED);
  pin_places();
  check_writes_are_seen();
  check_writes_are_seen();
}

CASE(pinned_during_a_cycle) {
  start_with_buffer(ORDINARY);
  struct batch *batch = leave_work_pending();
  pin_places();
  move_objects();
  check_survival(batch);
}

/* No page is pinned by the time of the collection that must see the writes. */
CASE(unpinned_after_the_writes) {
  start_with_buffer(ORDINARY);
  pin_places();
  GC_gcollect();
  await_collection();
  struct batch *batch = plant_young_objects();
  unpin_places();
  check_survival(batch);
}

CASE(pinned_only_between_two_stops) {
  start_with_buffer(ORDINARY);
  struct batch *batch = plant_young_objects();
  enter_cycle();
  pin_places();
  move_objects();
  unpin_places();
  check_survival(batch);
}
