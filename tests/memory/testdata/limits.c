/* The collector under a cgroup's limits, which are mocked in a mount namespace, and under RLIMIT_AS. */
#include "memory.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

enum { LIMIT = 200 * MIB };

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void mock_file(const char *path, const char *text) {
  const char *name = strrchr(path, '/') + 1;
  write_file(name, text);
  if (access(path, F_OK) == 0 && mount(name, path, NULL, MS_BIND, NULL) != 0)
    skip_for("procfs cannot be mounted over");
}

/* The process is then in the cgroup pod/app of a hierarchy in the current folder. */
static void mock_cgroup(const char *controllers, const char *filesystem) {
  if ((unshare(CLONE_NEWNS) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
    skip_for("a mount namespace is not permitted");
  char *text;
  CHECK(mkdir("pod", 0700) == 0 && mkdir("pod/app", 0700) == 0);
  CHECK_GT(asprintf(&text, "3:%s:/pod/app\n", controllers), 0);
  mock_file("/proc/self/cgroup", text);
  CHECK_GT(asprintf(&text, "30 1 0:26 / . rw shared:4 - %s none rw,%s\n", filesystem, controllers), 0);
  mock_file("/proc/self/mountinfo", text);
  mock_file("/proc/swaps", "Filename Type Size Used Priority\n");
}

static void limit_memory(const char *file) {
  mock_cgroup("", "cgroup2");
  write_file(file, "209715200\n");
}

static size_t peak_bytes(void) {
  return status_field("VmHWM:") * KIB;
}

static void replace_chains(size_t live, size_t total) {
  for (size_t i = 0; i < total / MIB; i++)
    build_chain(i * 37 % (live / MIB));
  check_chains(live, 1);
}

static void check_finishes_within(size_t live, size_t limit) {
  replace_chains(live, 4 * LIMIT);
  CHECK_LT(peak_bytes(), limit);
}

CASE(live_data_of_60_percent_fits_in_version_2) {
  limit_memory("pod/memory.max");
  check_finishes_within(LIMIT / 10 * 6, LIMIT);
}

CASE(live_data_of_75_percent_fits_in_version_1) {
  mock_cgroup("memory", "cgroup");
  write_file("pod/app/memory.limit_in_bytes", "209715200\n");
  check_finishes_within(LIMIT / 4 * 3, LIMIT);
}

CASE(memory_from_malloc_counts) {
  limit_memory("pod/app/memory.max");
  build_chains(20 * MIB);
  KEEP_ALIVE(memset(malloc(80 * MIB), 1, 80 * MIB));
  check_finishes_within(70 * MIB, LIMIT);
}

CASE(other_processes_of_the_cgroup_count) {
  limit_memory("pod/memory.max");
  write_file("pod/memory.stat", "anon 209715200\nfile 0\n");
  check_finishes_within(40 * MIB, 64 * MIB);
}

CASE(initial_size_above_the_limit_is_not_used) {
  limit_memory("pod/memory.max");
  setenv("GC_INITIAL_HEAP_SIZE", "1G", 1);
  check_finishes_within(20 * MIB, LIMIT);
}

CASE(soft_limit_never_refuses) {
  limit_memory("pod/memory.high");
  build_chains(LIMIT + 20 * MIB);
  check_chains(LIMIT + 20 * MIB, 1);
}

static size_t fill_until_refused(size_t size) {
  size_t total = 0;
  for (struct link *link; (link = GC_malloc(size)) != NULL; total += size) {
    CHECK_LT(total, 2 * LIMIT);
    memset(link, 1, size);
    link->next = chains[total / MIB];
    chains[total / MIB] = link;
  }
  return total;
}

CASE(full_cgroup_gives_null_with_its_cause_and_recovers) {
  limit_memory("pod/memory.max");
  for (size_t size = 120; size < 16 * MIB; size *= 200) {
    size_t total;
    CHECK_CONTAINS(STDERR_OF(total = fill_until_refused(size)), "cgroup's memory limit of 200 MiB");
    CHECK_GT(total, LIMIT / 10 * 7);
    drop_chains_from(0);
  }
  CHECK_LT(peak_bytes(), LIMIT);
}

CASE(heap_that_is_all_but_full_is_not_collected_for_ever) {
  GC_set_max_heap_size(64 * MIB);
  struct capture warnings = begin_capture(STDERR_FILENO);
  fill_until_refused(sizeof(struct link));
  for (int i = 0; i < 2000; i++)
    chains[0] = chains[0]->next;
  /* Each collection now makes room for only a few objects. Should some stray word keep those, the first one fails. */
  clear_stack();
  while (GC_malloc(sizeof(struct link)) != NULL)
    continue;
  CHECK_CONTAINS(end_capture(warnings), "free less than 2%");
  drop_chains_from(0);
  build_chains(32 * MIB);
}

CASE(live_data_of_60_percent_leaves_address_space_for_malloc) {
  CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){2 * LIMIT, 2 * LIMIT}), 0);
  replace_chains(2 * LIMIT / 10 * 6, 6 * LIMIT);
  void *memory = malloc(LIMIT / 16);
  CHECK(memory != NULL);
  KEEP_ALIVE(memory);
}

static void check_has_no_helper(void) {
  build_chains(24 * MIB);
  collect_thrice();
  CHECK_EQ(thread_count(), 1);
}

CASE(cpu_quota_limits_the_markers_in_version_2) {
  mock_cgroup("", "cgroup2");
  write_file("pod/cpu.max", "100000 100000\n");
  check_has_no_helper();
}

CASE(cpu_quota_limits_the_markers_in_version_1) {
  mock_cgroup("cpu,cpuacct", "cgroup");
  write_file("pod/app/cpu.cfs_quota_us", "50000\n");
  write_file("pod/app/cpu.cfs_period_us", "100000\n");
  check_has_no_helper();
}

CASE(chosen_count_of_markers_outweighs_the_quota) {
  mock_cgroup("", "cgroup2");
  write_file("pod/cpu.max", "100000 100000\n");
  setenv("GC_MARKERS", "2", 1);
  build_chains(24 * MIB);
  collect();
  CHECK_EQ(thread_count(), 2);
}
