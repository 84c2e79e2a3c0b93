/* Threads of every origin, and blocks that pass between them. */
#include "blocks.h"

#include <aio.h>
#include <stdatomic.h>
#include <threads.h>
#include <time.h>

CASE(posix_thread) {
  pthread_t thread = start_thread(act_as_guest);
  host_guest();
  join_thread(thread);
}

static int c11_guest(UNUSED void *unused) {
  act_as_guest();
  return 0;
}

CASE(c11_thread) {
  thrd_t thread;
  CHECK_EQ(thrd_create(&thread, c11_guest, NULL), thrd_success);
  host_guest();
}

static void notified_guest(UNUSED union sigval unused) {
  act_as_guest();
}

static struct sigevent in_new_thread = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified_guest};

CASE(timer_thread) {
  timer_t timer;
  CHECK_EQ(timer_create(CLOCK_MONOTONIC, &in_new_thread, &timer), 0);
  await_collection();
  CHECK_EQ(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL), 0);
  host_guest();
}

CASE(aio_threads) {
  int ends[2];
  CHECK_EQ(pipe(ends), 0);
  struct aiocb request = {.aio_fildes = ends[0], .aio_buf = malloc(5), .aio_nbytes = 5, .aio_sigevent = in_new_thread};
  CHECK_EQ(aio_read(&request), 0);
  await_collection();
  CHECK_EQ(write(ends[1], "text", 5), 5);
  host_guest();
  CHECK_EQ(aio_return(&request), 5);
  CHECK_CONTAINS((char *)request.aio_buf, "text");
}

static void *guest_on_own_stack(UNUSED void *unused) {
  act_as_guest();
  return NULL;
}

static NOINLINE void start_on_forgotten_stack(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstack(&attributes, malloc(256 * KIB), 256 * KIB);
  CHECK_EQ(pthread_create(&thread, &attributes, guest_on_own_stack, NULL), 0);
}

CASE(stack_from_malloc) {
  start_on_forgotten_stack();
  clear_stack();
  host_guest();
}

static void block_every_signal(void) {
  sigset_t all;
  sigfillset(&all);
  CHECK_EQ(pthread_sigmask(SIG_SETMASK, &all, NULL), 0);
}

CASE(every_signal_blocked) {
  block_every_signal();
  case_posix_thread();
}

static void *allocate_on_small_stack(UNUSED void *unused) {
  for (size_t i = 0; i < 100000; i++)
    filled(1000, LEAKED_BYTE);
  return NULL;
}

CASE(collects_on_the_smallest_stack, .not_under_stress = "is slow") {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  CHECK_EQ(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN), 0);
  CHECK_EQ(pthread_create(&thread, &attributes, allocate_on_small_stack, NULL), 0);
  join_thread(thread);
  CHECK_LT(peak_resident_bytes(), 64 * MIB);
}

static void *return_argument(void *argument) {
  return argument;
}

static pthread_t carriers[BATCH];

static void keep_in_thread_result(size_t index, char *block) {
  CHECK_EQ(pthread_create(&carriers[index], NULL, return_argument, block), 0);
}

CASE(argument_and_result) {
  struct batch batch = place_blocks(keep_in_thread_result);
  check_survival(&batch);
  for (size_t i = 0; i < BATCH; i++) {
    void *result;
    CHECK_EQ(pthread_join(carriers[i], &result), 0);
    CHECK_EQ(result, reveal(batch.kept[i]));
  }
}

static atomic_bool done;
static char *_Atomic *shelves[3];

/* Moves each pointer from shelf to shelf, so that a scan of a running process would miss it. */
static void shuffle(void) {
  for (size_t turn = 0; !done; turn++) {
    for (size_t i = 0; i < BATCH; i++) {
      char *block = atomic_exchange(&shelves[turn % 3][i], NULL);
      if (block != NULL)
        shelves[(turn + 2) % 3][i] = block;
    }
  }
}

CASE(threads_that_never_allocate_move_pointers) {
  static char *_Atomic in_data[BATCH];
  shelves[0] = in_data;
  shelves[1] = map_memory(PAGE);
  shelves[2] = calloc(1, PAGE);
  struct batch batch = place_in((char **)in_data);
  pthread_t threads[] = {start_thread(shuffle), start_thread(shuffle)};
  for (int i = 0; i < 5; i++)
    await_collection();
  done = true;
  join_thread(threads[0]);
  join_thread(threads[1]);
  check_intact(&batch);
}

static char *volatile handed_over[BATCH];

static void hold_in_registers(void) {
#define TAKE(n, move, name) move " 8*" #n "(%0), %%" #name "; movq $0, 8*" #n "(%0);"
  __asm__ volatile(TAKE(0, "mov", rbx) TAKE(1, "mov", rcx) TAKE(2, "mov", r8) TAKE(3, "mov", r11) TAKE(4, "mov", r15)
                   TAKE(5, "movq", xmm0) TAKE(6, "movhps", xmm7) TAKE(7, "movq", xmm15)
                   "1: pause; cmpb $0, (%1); je 1b"
                   :
                   : "D"(handed_over), "S"(&done)
                   : "rbx", "rcx", "r8", "r11", "r15", "xmm0", "xmm7", "xmm15", "memory", "cc");
#undef TAKE
}

CASE(pointers_only_in_registers) {
  struct batch batch = place_in(handed_over);
  pthread_t thread = start_thread(hold_in_registers);
  while (handed_over[7] != NULL)
    sched_yield();
  check_survival(&batch);
  done = true;
  join_thread(thread);
}

static pthread_t main_thread;
static struct batch left_by_main;

static void outlive_main(void) {
  join_thread(main_thread);
  check_survival(&left_by_main);
  case_posix_thread();
  pass_case();
}

CASE(main_thread_has_exited) {
  main_thread = pthread_self();
  left_by_main = place_in(map_memory(PAGE));
  start_thread(outlive_main);
  pthread_exit(NULL);
}

static pthread_key_t key;

/* Sets the key again, so that it runs in every round of destructors, the last included. */
static void allocate_while_exiting(void *block) {
  check_filled(block, 100, KEPT_BYTE);
  free(block);
  pthread_setspecific(key, filled(100, KEPT_BYTE));
}

static void live_briefly(void) {
  pthread_setspecific(key, filled(100, KEPT_BYTE));
  for (size_t size = 16; size < 32 * KIB; size *= 2)
    free(filled(size, LEAKED_BYTE));
  filled(20 * KIB, LEAKED_BYTE);
}

CASE(thousands_of_threads_leave_nothing_behind, .not_under_stress = "is slow") {
  CHECK_EQ(pthread_key_create(&key, allocate_while_exiting), 0);
  for (int i = 0; i < 1000; i++) {
    pthread_t threads[] = {start_thread(live_briefly), start_thread(live_briefly), start_thread(live_briefly)};
    for (size_t j = 0; j < COUNT_OF(threads); j++)
      join_thread(threads[j]);
  }
  CHECK_LT(peak_resident_bytes(), 48 * MIB);
}

static void start_threads_until_done(void) {
  while (!done)
    join_thread(start_thread(live_briefly));
}

CASE(threads_come_and_go_during_collections) {
  CHECK_EQ(pthread_key_create(&key, allocate_while_exiting), 0);
  pthread_t thread = start_thread(start_threads_until_done);
  for (int i = 0; i < 5; i++)
    hold_and_collect();
  done = true;
  join_thread(thread);
}

/* malloc is no cancellation point, whatever files a collection reads. */
static void collect_with_cancellation_pending(void) {
  pthread_cancel(pthread_self());
  hold_and_collect();
  done = true;
}

CASE(cancellation_waits) {
  join_thread(start_thread(collect_with_cancellation_pending));
  CHECK(done);
}

/* Each block starts with its size, and is freed, resized or leaked by whichever thread takes it. */
static void trade_blocks(void) {
  static size_t *_Atomic market[256];
  unsigned seed = gettid();
  for (int step = 0; step < 20000; step++) {
    size_t size = sizeof size + rand_r(&seed) % (step % 256 ? 300 : 70000);
    size_t *block = (size_t *)filled(size, size);
    *block = size;
    block = atomic_exchange(&market[rand_r(&seed) % COUNT_OF(market)], block);
    if (block == NULL)
      continue;
    if (step % 5 == 0)
      block = realloc(block, *block + 100);
    check_filled(block + 1, *block - sizeof size, (unsigned char)*block);
    if (step % 3 != 0)
      free(block);
  }
}

CASE(any_thread_may_free) {
  pthread_t threads[] = {start_thread(trade_blocks), start_thread(trade_blocks), start_thread(trade_blocks)};
  hold_and_collect();
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    join_thread(threads[i]);
}
