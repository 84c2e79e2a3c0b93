/* A program may give up its rights, before tracking begins or in the middle of a cycle. */
#include "places.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

enum { NOBODY = 65534 };

static void filter_tracking_calls(uint32_t action) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, action),
  };
  struct sock_fprog program = {COUNT_OF(rules), rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    skip_for("seccomp filters are not permitted");
}

static void refuse_tracking_calls(void) {
  filter_tracking_calls(SECCOMP_RET_ERRNO | EPERM);
}

static void kill_on_tracking_calls(void) {
  filter_tracking_calls(SECCOMP_RET_KILL_PROCESS);
}

static void allow_tracking_calls(void) {
  filter_tracking_calls(SECCOMP_RET_ALLOW);
}

static void become_nobody(void) {
  if (setgid(NOBODY) != 0 || setuid(NOBODY) != 0)
    skip_for("changing the user is not permitted");
}

static void restrict_and_start(void (*restriction)(void)) {
  read_setup();
  restriction();
  start_with_chain();
  make_small_places();
}

static void start_and_restrict(void (*restriction)(void)) {
  start_tracking_small_places();
  struct batch *batch = leave_work_pending();
  restriction();
  move_objects();
  check_survival(batch);
}

/* For when tracking may go on or not. */
static void check_collector_works(void) {
  check_writes_are_seen();
  GC_gcollect();
  check_writes_are_seen();
  check_garbage_is_freed();
}

CASE(refusing_filter_from_the_start) {
  restrict_and_start(refuse_tracking_calls);
  check_writes_without_kernel();
}

CASE(killing_filter_from_the_start) {
  restrict_and_start(kill_on_tracking_calls);
  GC_enable_incremental();
  CHECK_EQ(GC_is_incremental_mode(), tracking == MANUAL);
  check_writes_without_kernel();
}

CASE(refusing_filter_later) {
  start_and_restrict(refuse_tracking_calls);
  check_writes_without_kernel();
}

CASE(killing_filter_later) {
  start_and_restrict(kill_on_tracking_calls);
  check_writes_without_kernel();
  GC_gcollect_and_unmap();
  CHECK(GC_expand_hp(64 * MIB));
  make_places(GC_malloc, 1, MIB);
  check_writes_are_seen();
}

/* The heap grows before a collection has had the chance to notice the filter. */
static void kill_on_tracking_calls_and_grow(void) {
  kill_on_tracking_calls();
  GC_disable();
  make_garbage(8 * MIB);
  GC_free(GC_malloc(16 * MIB));
  GC_enable();
}

CASE(killing_filter_before_the_heap_grows) {
  start_and_restrict(kill_on_tracking_calls_and_grow);
}

static void collect_under_killing_filter(void) {
  struct batch *batch = leave_work_pending();
  kill_on_tracking_calls();
  move_objects();
  check_survival(batch);
}

CASE(killing_filter_on_one_thread) {
  start_tracking_small_places();
  run_thread(REGISTERED, collect_under_killing_filter);
  check_collector_works();
}

static void vouch_for_filter(void) {
  setenv("TANSU_TRACKING", "kernel", 0); /* a setup with tracking off stays so */
}

CASE(filter_that_is_vouched_for) {
  vouch_for_filter();
  restrict_and_start(allow_tracking_calls);
  check_writes_with_expected_kind();
}

CASE(filter_that_is_wrongly_vouched_for_from_the_start) {
  vouch_for_filter();
  restrict_and_start(refuse_tracking_calls);
  check_writes_without_kernel();
}

CASE(filter_that_is_wrongly_vouched_for_later) {
  vouch_for_filter();
  start_and_restrict(refuse_tracking_calls);
  check_writes_without_kernel();
}

CASE(setuid_from_the_start) {
  restrict_and_start(become_nobody);
  check_collector_works();
}

CASE(setuid_later) {
  start_and_restrict(become_nobody);
  check_collector_works();
  run_in_child(check_collector_works);
}

CASE(chroot_from_the_start) {
  restrict_and_start(enter_empty_root);
  check_writes_without_kernel();
}

CASE(chroot_later) {
  start_and_restrict(enter_empty_root);
  check_collector_works();
  run_in_child(check_collector_works);
}
