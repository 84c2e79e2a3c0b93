/* Threads that hold objects, and never allocate. */
#import "objects.h"

#import <objc/thr.h>
#import <threads.h>
#import <time.h>

static id handed_over[COUNT];

static void take_and_pause(void) {
  id volatile taken[COUNT];
  for (int i = 0; i < COUNT; i++) {
    taken[i] = handed_over[i];
    handed_over[i] = nil;
  }
  pause_thread();
  check_items((id *)taken);
  sem_post(&paused);
}

static void check_thread_is_seen(void (*start)(void)) {
  fill_with_items(handed_over);
  start();
  wait_for(&paused);
  collect_objects();
  sem_post(&resumed);
  wait_for(&paused);
}

static void start_plainly(void) { CHECK_EQ(pthread_detach(start_thread(UNKNOWN, take_and_pause).id), 0); }
static void start_by_collector(void) { CHECK_EQ(GC_pthread_detach(start_thread(REGISTERED, take_and_pause).id), 0); }

static int run_c11_thread(void *unused UNUSED) {
  take_and_pause();
  return 0;
}

static void start_c11_thread(void) { CHECK_EQ(thrd_create(&(thrd_t){0}, run_c11_thread, NULL), thrd_success); }

@interface Worker : Item
@end

@implementation Worker

- (void)take:(id)unused {
  (void)unused;
  take_and_pause();
}

- (void)check:(id)argument {
  check_item(self);
  check_item(argument);
  sem_post(&paused);
}

@end

static void start_by_runtime(void) { CHECK(objc_thread_detach(@selector(take:), [Worker new], nil) != NULL); }

/* glibc starts a timer's thread unseen. */
static void register_and_take(union sigval unused UNUSED) {
  CHECK(!GC_thread_is_registered());
  objc_registerThreadWithCollector();
  objc_registerThreadWithCollector();
  take_and_pause();
  objc_unregisterThreadWithCollector();
  CHECK(!GC_thread_is_registered());
  sem_post(&paused);
}

static void start_timer(void (*expired)(union sigval)) {
  timer_t timer;
  CHECK_EQ(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = expired}, &timer), 0);
  CHECK_EQ(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL), 0);
}

static void start_registering_thread(void) { start_timer(register_and_take); }

CASE(from_pthread_create) { check_thread_is_seen(start_plainly); }
CASE(from_gc_pthread_create) { check_thread_is_seen(start_by_collector); }
CASE(from_thrd_create) { check_thread_is_seen(start_c11_thread); }
CASE(from_objc_thread_detach) { check_thread_is_seen(start_by_runtime); }

CASE(registered_by_hand) {
  check_thread_is_seen(start_registering_thread);
  wait_for(&paused);
}

static void assert_and_take(union sigval unused UNUSED) {
  objc_assertRegisteredThreadWithCollector();
  take_and_pause();
}

static void start_asserting_thread(void) { start_timer(assert_and_take); }

CASE(a_failed_assertion_registers_the_thread) {
  capture_stderr();
  objc_assertRegisteredThreadWithCollector();
  run_thread(UNKNOWN, objc_assertRegisteredThreadWithCollector);
  CHECK_EQ(captured_stderr()[0], '\0');
  check_thread_is_seen(start_asserting_thread);
  CHECK_CONTAINS(captured_stderr(), "without objc_registerThreadWithCollector");
}

static void unregister_and_take(void) {
  objc_registerThreadWithCollector();
  objc_unregisterThreadWithCollector();
  take_and_pause();
}

static void start_unregistering_thread(void) { start_thread(UNKNOWN, unregister_and_take); }

CASE(unregistering_does_not_hide_a_known_thread) { check_thread_is_seen(start_unregistering_thread); }

static NOINLINE void detach_with_argument(void) { CHECK(objc_thread_detach(@selector(check:), [Worker new], [Item new]) != NULL); }

CASE(objc_thread_detach_keeps_receiver_and_argument) {
  enum { THREADS = 40 };
  for (int i = 0; i < THREADS; i++) {
    detach_with_argument();
    clear_stack();
    GC_gcollect();
    wait_for(&paused);
  }
  collect_objects();
  CHECK_GE(items_finalized, THREADS);
}

static void *return_argument(void *item) {
  sem_post(&paused);
  if (((Item *)item)->number % 2)
    pthread_exit(item);
  return item;
}

static NOINLINE void start_with_argument(pthread_t *thread, int number) {
  Item *item = [Item new];
  item->number = number;
  CHECK_EQ(pthread_create(thread, NULL, return_argument, item), 0);
}

static NOINLINE void join_and_check(pthread_t thread) {
  void *result;
  CHECK_EQ(pthread_join(thread, &result), 0);
  check_item(result);
}

CASE(argument_and_result_are_kept_until_the_join) {
  pthread_t threads[40];
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    start_with_argument(&threads[i], i);
    wait_for(&paused);
  }
  collect_objects();
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    join_and_check(threads[i]);
  collect_objects();
  CHECK_GE(items_finalized, COUNT_OF(threads) - 4);
}

/* The collector starts them by pthread_create too, while it holds its lock. */
CASE(marker_threads_start, .not_under_stress = "has a large heap") {
  GC_set_markers_count(2);
  objc_startCollectorThread();
  for (int i = 0; i < COUNT; i++)
    handed_over[i] = [class_createInstance([Item class], 200 * KIB) init];
  collect();
  collect();
  CHECK_GT(count_threads(), 1);
  check_items(handed_over);
}
