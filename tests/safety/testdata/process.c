/* A process that uses the collector can still do what any other can. */
#include "safety.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { NOBODY = 65534, REUSED_DESCRIPTORS = 16 };

static void run_small_program(void) {
  make_garbage(16 * MIB);
  hold_and_collect();
}

static void run_threaded_program(void) {
  run_small_program();
  while_paused(REGISTERED, hold_and_pause, collect);
  run_thread(REGISTERED, hold_and_collect);
}

CASE(small_program_has_one_thread) {
  run_small_program();
  CHECK_EQ(count_threads(), 1);
}

static void try_unshare(void) {
  _exit(unshare(CLONE_NEWUSER) != 0);
}

CASE(small_program_enters_a_user_namespace) {
  if (wait_status_after(try_unshare) != 0)
    skip_for("user namespaces are not permitted");
  run_small_program();
  CHECK_EQ(unshare(CLONE_NEWUSER), 0);
  run_small_program();
}

CASE(closes_every_descriptor_and_reuses_the_numbers) {
  run_threaded_program();
  closefrom(STDERR_FILENO + 1);
  close(STDIN_FILENO);
  int files[REUSED_DESCRIPTORS];
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    files[i] = memfd_create("the program's own", 0);
    CHECK_EQ(pwrite(files[i], "kept", 4, 0), 4);
  }
  run_threaded_program();
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    char text[8] = "";
    CHECK_EQ(read(files[i], text, sizeof text - 1), 4);
    CHECK_CONTAINS(text, "kept");
  }
}

static void run_with_no_descriptors(void) {
  closefrom(0);
  run_threaded_program();
  CHECK_EQ(open("/dev/null", O_RDONLY), 0);
}

CASE(runs_with_no_descriptor_open) {
  run_in_child(run_with_no_descriptors);
}

static void check_no_thread_is_root(void) {
  DIR *tasks = opendir("/proc/self/task");
  CHECK(tasks != NULL);
  for (struct dirent *task; (task = readdir(tasks)) != NULL;) {
    struct stat folder;
    if (task->d_name[0] != '.' && fstatat(dirfd(tasks), task->d_name, &folder, 0) == 0)
      CHECK_EQ(folder.st_uid, NOBODY);
  }
  closedir(tasks);
}

/* The heap is large so that the collector has threads of its own, which must lose theirs too. */
CASE(drops_privileges) {
  void **lists = build_large_heap();
  collect();
  if (getuid() != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0)
    skip_for("only root can change its user");
  check_no_thread_is_root();
  run_threaded_program();
  check_large_heap(lists);
}

CASE(calls_chroot) {
  run_small_program();
  enter_empty_root();
  run_threaded_program();
}

CASE(starts_without_procfs) {
  enter_empty_root();
  run_threaded_program();
}

CASE(adopts_a_thread_without_procfs) {
  enter_empty_root();
  while_paused(UNKNOWN, hold_and_pause, collect);
}

static void *volatile link_targets[BATCH];

static void link_on_stack_and_pause(void) {
  struct batch batch;
  fill_batch(&batch, link_targets);
  pause_thread();
  check_alive(&batch);
  for (size_t i = 0; i < BATCH; i++)
    CHECK_EQ(GC_unregister_disappearing_link((void **)&batch.objects[i].link), 1);
}

static void drop_targets_under_a_full_frame(void) {
  volatile uintptr_t frame[4 * KIB];
  for (size_t i = 0; i < COUNT_OF(frame); i++)
    frame[i] = 1;
  for (size_t i = 0; i < BATCH; i++)
    link_targets[i] = NULL;
  collect();
  for (size_t i = 0; i < COUNT_OF(frame); i++)
    CHECK_EQ(frame[i], 1);
}

/* glibc gives a child's new thread the stack of one that the fork left behind. */
static void reuse_the_stack(void) {
  run_thread(REGISTERED, drop_targets_under_a_full_frame);
}

static void reuse_the_stack_in_a_child(void) {
  run_in_child(reuse_the_stack);
}

CASE(child_reuses_a_stack_that_held_links) {
  while_paused(REGISTERED, link_on_stack_and_pause, reuse_the_stack_in_a_child);
}
