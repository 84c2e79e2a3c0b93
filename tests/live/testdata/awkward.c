/* Programs that a snapshot must refuse, or take special care of. */
#include "subject.h"

#include <gc/gc_mark.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

CASE(plain) { stand_by(); }

CASE(never_allocates) {
  say_ready();
  await_end();
}

CASE(of_another_release) {
  const uint64_t beacon[] = {0x4e4255534e415489, 999};
  void *page = mmap((void *)0x600000000000, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  CHECK(page != MAP_FAILED);
  memcpy(page, beacon, sizeof beacon);
  case_never_allocates();
}

static void die_at(int call) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(rules), rules}), 0);
}

CASE(dies_if_it_forks) {
  fill_cache(10000);
  die_at(SYS_clone);
  case_never_allocates();
}

/* As a container's runtime does. */
CASE(starts_a_child_under_a_filter) {
  int status;
  die_at(SYS_reboot);
  if (fork() == 0)
    _exit(execl("/proc/self/exe", "awkward", "plain", NULL));
  CHECK(wait(&status) > 0 && status == 0);
}

/* Root is not bound by the limit. */
CASE(may_not_fork) {
  CHECK(getuid() != 0 || setuid(65534) == 0);
  CHECK_EQ(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}), 0);
  stand_by();
}

CASE(may_not_be_debugged) {
  CHECK_EQ(prctl(PR_SET_DUMPABLE, 0), 0);
  stand_by();
}

static pthread_mutex_t hook_lock = PTHREAD_MUTEX_INITIALIZER;

static void GC_CALLBACK push_under_lock(void) {
  puts("a hook's output must not reach the snapshot");
  fflush(stdout);
  pthread_mutex_lock(&hook_lock);
  pthread_mutex_unlock(&hook_lock);
}

CASE(holds_the_lock_of_its_hook) {
  fill_cache(10000);
  GC_set_push_other_roots(push_under_lock);
  pthread_mutex_lock(&hook_lock);
  say_ready();
  sleep(1);
  pthread_mutex_unlock(&hook_lock);
  await_end();
}

static void *GC_CALLBACK dawdle(void *unused) {
  say_ready();
  usleep(1500000);
  return unused;
}

CASE(holds_the_lock_of_the_collector) {
  fill_cache(10000);
  GC_call_with_alloc_lock(dawdle, NULL);
  await_end();
}

CASE(waits_in_vfork) {
  fill_cache(10000);
  if (vfork() == 0) {
    say_ready();
    usleep(1500000);
    _exit(0);
  }
  await_end();
}

static volatile sig_atomic_t has_ended;
static long longest_stop;

static void *watch_the_clock(void *unused) {
  for (long last = microseconds(); !has_ended; usleep(200)) {
    long now = microseconds();
    longest_stop = now - last > longest_stop ? now - last : longest_stop;
    last = now;
  }
  return unused;
}

CASE(twenty_million_objects) {
  fill_cache(20000000);
  GC_gcollect();
  pthread_t watcher = start_thread(watch_the_clock);
  case_never_allocates();
  has_ended = 1;
  pthread_join(watcher, NULL);
  printf("longest stop: %ld microseconds\n", longest_stop);
}
