/* The program may close the collector's descriptors, and reuse their numbers for its own files. */
#include "places.h"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { FIRST_FREE = STDERR_FILENO + 1, LOW_NUMBERS = 16 };

struct descriptors {
  int numbers[16];
  size_t count;
};

/* Those beyond the standard three. */
static struct descriptors open_descriptors(void) {
  struct descriptors found = {0};
  DIR *folder = opendir("/proc/self/fd");
  CHECK(folder != NULL);
  for (struct dirent *entry; (entry = readdir(folder)) != NULL;) {
    int number = atoi(entry->d_name);
    if (number >= FIRST_FREE && number != dirfd(folder)) {
      CHECK_LT(found.count, COUNT_OF(found.numbers));
      found.numbers[found.count++] = number;
    }
  }
  closedir(folder);
  return found;
}

static struct descriptors start_and_find_descriptors(void) {
  closefrom(FIRST_FREE);
  start_tracking_small_places();
  return open_descriptors();
}

CASE(only_kernel_tracking_holds_any_and_they_keep_out_of_the_way) {
  struct descriptors held = start_and_find_descriptors();
  CHECK_EQ(held.count, tracking == KERNEL ? 2 : 0);
  for (size_t i = 0; i < held.count; i++) {
    CHECK_GE(held.numbers[i], LOW_NUMBERS);
    CHECK_EQ(fcntl(held.numbers[i], F_GETFD), FD_CLOEXEC);
  }
}

CASE(closing_all) {
  struct descriptors held = start_and_find_descriptors();
  struct batch *batch = leave_work_pending();
  closefrom(FIRST_FREE);
  move_objects();
  check_survival(batch);
  check_tracking_recovers();
  CHECK_EQ(open_descriptors().count, held.count);
}

CASE(closing_one_at_a_time) {
  size_t count = start_and_find_descriptors().count;
  for (size_t i = 0; i < count; i++) {
    struct batch *batch = leave_work_pending();
    CHECK_EQ(close(open_descriptors().numbers[i]), 0);
    move_objects();
    check_survival(batch);
    check_tracking_recovers();
  }
  CHECK_EQ(open_descriptors().count, count);
}

/* The userfaultfd lives on in the copy, so the heap is still registered with it. */
CASE(closing_all_while_copies_stay_open) {
  struct descriptors held = start_and_find_descriptors();
  struct batch *batch = leave_work_pending();
  for (size_t i = 0; i < held.count; i++) {
    CHECK_GE(dup(held.numbers[i]), 0);
    CHECK_EQ(close(held.numbers[i]), 0);
  }
  check_survival(batch);
  GC_gcollect();
  check_writes_are_seen();
  check_garbage_is_freed();
}

static void check_reuse(int (*open_file)(void), void (*check_untouched)(int)) {
  struct descriptors reused = start_and_find_descriptors();
  struct batch *batch = leave_work_pending();
  closefrom(FIRST_FREE);
  for (size_t i = 0; i < reused.count; i++) {
    int file = open_file();
    CHECK_EQ(dup2(file, reused.numbers[i]), reused.numbers[i]);
    close(file);
  }
  reused.numbers[reused.count++] = open_file();
  move_objects();
  check_survival(batch);
  check_tracking_recovers();
  run_in_child(check_tracking_recovers);
  for (size_t i = 0; i < reused.count; i++) {
    CHECK_EQ(fcntl(reused.numbers[i], F_GETFD), 0); /* the collector's own are close-on-exec */
    check_untouched(reused.numbers[i]);
  }
}

static int open_text(void) {
  int file = memfd_create("the program's own", 0);
  CHECK_EQ(pwrite(file, "kept", 4, 0), 4);
  return file;
}

static void check_text(int file) {
  char text[8] = "";
  CHECK_EQ(read(file, text, sizeof text - 1), 4);
  CHECK_CONTAINS(text, "kept");
}

CASE(numbers_reused_for_files) {
  check_reuse(open_text, check_text);
}

static int open_counter(void) {
  return eventfd(42, EFD_NONBLOCK);
}

static void check_counter(int file) {
  eventfd_t value;
  CHECK_EQ(eventfd_read(file, &value), 0);
  CHECK_EQ(value, 42);
}

/* Like a userfaultfd, an eventfd has an anonymous inode. */
CASE(numbers_reused_for_counters) {
  check_reuse(open_counter, check_counter);
}

static int open_pagemap(void) {
  return open("/proc/self/pagemap", O_RDONLY);
}

static void check_pagemap(int file) {
  CHECK_EQ(lseek(file, 0, SEEK_CUR), 0);
  CHECK_EQ(read(file, &(uint64_t){0}, sizeof(uint64_t)), sizeof(uint64_t));
}

/* The inode is then the very one that the collector had open. */
CASE(numbers_reused_for_the_programs_own_pagemap) {
  check_reuse(open_pagemap, check_pagemap);
}

static void limit_descriptors(rlim_t count) {
  struct rlimit limit;
  CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
  limit.rlim_cur = count;
  CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

CASE(no_descriptor_to_be_had_for_a_while) {
  start_and_find_descriptors();
  struct batch *batch = leave_work_pending();
  closefrom(FIRST_FREE);
  limit_descriptors(FIRST_FREE);
  check_survival(batch);
  check_writes_without_kernel();
  limit_descriptors(1024);
  check_tracking_recovers();
}
