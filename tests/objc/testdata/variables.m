/* __strong and __weak. */
#import "objects.h"

@interface Delegate : Item {
@public
  id sample;
}
@end

@interface Sample : GCObject {
@public
  id object;
  __strong int *numbers;
  int *unqualified;
  __weak id delegate;
  __weak id more[2];
  __weak int *weak_numbers;
}
@property(assign) __weak id delegate;
@end

@implementation Sample
@synthesize delegate;
@end

@implementation Delegate
- (void)finalize {
  CHECK_EQ(((Sample *)sample)->delegate, nil);
  [super finalize];
}
@end

static int *new_numbers(int last) {
  int *numbers = GC_malloc_atomic(10 * sizeof *numbers);
  numbers[9] = last;
  return numbers;
}

/* The delegates of the odd ones are kept. */
static NOINLINE void make_samples(Sample **samples, id *delegates) {
  for (int i = 0; i < COUNT; i++) {
    Sample *sample = samples[i] = [Sample new];
    Delegate *delegate = [Delegate new];
    sample->object = [Item new];
    sample->numbers = new_numbers(i);
    sample->unqualified = new_numbers(-i);
    delegate->sample = sample;
    sample.delegate = delegate;
    CHECK_EQ(sample->delegate, delegate);
    delegates[i] = i % 2 ? delegate : nil;
  }
}

static atomic_size_t delegates_cleared;

static NOINLINE void check_samples(Sample **samples, id *delegates) {
  size_t cleared = 0;
  for (int i = 0; i < COUNT; i++) {
    id delegate = samples[i].delegate;
    check_item(samples[i]->object);
    CHECK(samples[i]->numbers[9] == i && samples[i]->unqualified[9] == -i);
    CHECK(i % 2 == 0 || delegate == delegates[i]);
    if (delegate == nil)
      cleared++;
    else
      check_item(delegate);
  }
  CHECK_GE(cleared, MOST - COUNT / 2);
  delegates_cleared += cleared;
}

enum { THREADS = 4 };

static pthread_barrier_t all_checked;

/* Item's finalize fails if it is sent twice, and none but the dropped delegates may get it. */
static void use_samples(void) {
  Sample *samples[COUNT];
  id delegates[COUNT];
  make_samples(samples, delegates);
  collect_objects();
  pthread_barrier_wait(&all_checked);
  collect_objects();
  pthread_barrier_wait(&all_checked);
  check_samples(samples, delegates);
  pthread_barrier_wait(&all_checked);
  CHECK_EQ(items_finalized, delegates_cleared);
  pthread_barrier_wait(&all_checked);
  KEEP_ALIVE(samples);
  KEEP_ALIVE(delegates);
}

CASE(strong_object_strong_pointer_and_weak_delegate) {
  pthread_barrier_init(&all_checked, NULL, 1);
  use_samples();
}

CASE(the_same_on_several_threads) {
  struct thread threads[THREADS];
  pthread_barrier_init(&all_checked, NULL, THREADS);
  for (int i = 0; i < THREADS; i++)
    threads[i] = start_thread(UNKNOWN, use_samples);
  for (int i = 0; i < THREADS; i++)
    join_thread(threads[i]);
}

static id kept[COUNT];
__weak id weak_globals[COUNT];
static __thread __weak id weak_thread_locals[COUNT];
static Sample *samples[COUNT];

/* Defines a case for a weak variable, given as an expression of i. */
#define WEAK_CASE(name, variable)                       \
  static NOINLINE void set_##name(void) {               \
    for (int i = 0; i < COUNT; i++) {                   \
      samples[i] = [Sample new];                        \
      variable = (void *)kept[i];                       \
    }                                                   \
  }                                                     \
  static NOINLINE int count_nil_##name(void) {          \
    int count = 0;                                      \
    for (int i = 0; i < COUNT; i++) {                   \
      void *target = variable;                          \
      CHECK(kept[i] == nil || target == kept[i]);       \
      count += target == NULL;                          \
    }                                                   \
    return count;                                       \
  }                                                     \
  CASE(name) { check_weak(set_##name, count_nil_##name); }

static void check_weak(void (*set)(void), int (*count_nil)(void)) {
  fill_with_items(kept);
  set();
  collect_objects();
  CHECK_EQ(count_nil(), 0);
  empty(kept);
  collect_objects();
  CHECK_GE(items_finalized, MOST);
  CHECK_EQ(count_nil(), items_finalized);
}

WEAK_CASE(weak_globals, weak_globals[i])
WEAK_CASE(weak_thread_locals, weak_thread_locals[i])
WEAK_CASE(weak_array_in_an_object, samples[i]->more[1])
WEAK_CASE(weak_plain_pointer, samples[i]->weak_numbers)

static id weak_static(BOOL replace) {
  static __weak id variable;
  if (replace)
    variable = [Item new];
  return variable;
}

static NOINLINE void set_weak_static(void) { check_item(weak_static(YES)); }

CASE(weak_static) {
  set_weak_static();
  collect_objects();
  CHECK(weak_static(NO) == nil && items_finalized == 1);
}

static NOINLINE void replace_with_lasting_targets(void) {
  for (int i = 0; i < COUNT; i++) {
    weak_globals[i] = [Item new];
    weak_globals[i] = i % 2 ? kept[i] : (id)[Item class];
  }
}

CASE(the_death_of_an_earlier_target_clears_nothing) {
  fill_with_items(kept);
  replace_with_lasting_targets();
  collect_objects();
  for (int i = 0; i < COUNT; i++)
    CHECK_EQ(weak_globals[i], i % 2 ? kept[i] : (id)[Item class]);
  CHECK_GE(items_finalized, MOST);
}

static NOINLINE void copy_samples(void) {
  for (int i = 0; i < COUNT; i++) {
    Sample *original = [Sample new];
    original->delegate = kept[i];
    samples[i] = i % 2 ? [original copy] : object_copy(original, 0);
  }
}

static NOINLINE int count_nil_delegates(void) {
  int count = 0;
  for (int i = 0; i < COUNT; i++)
    count += samples[i]->delegate == nil;
  return count;
}

CASE(a_copy_of_an_object_has_weak_variables_too) { check_weak(copy_samples, count_nil_delegates); }

static id *slots_from_malloc;

static NOINLINE void assign_by_hand(void) {
  slots_from_malloc = zeroed_memory(COUNT * sizeof(id));
  for (int i = 0; i < COUNT; i++)
    CHECK_EQ(objc_assign_weak(kept[i], &slots_from_malloc[i]), kept[i]);
}

static NOINLINE int read_by_hand(void) {
  int count = 0;
  for (int i = 0; i < COUNT; i++)
    count += objc_read_weak(&slots_from_malloc[i]) == nil;
  return count;
}

CASE(the_barriers_make_any_slot_weak) { check_weak(assign_by_hand, read_by_hand); }

/* clang emits no barrier for this store. */
static NOINLINE void store_through_pointer(__weak id *slot) { *slot = [Item new]; }

CASE(a_store_without_the_barrier_is_strong) {
  Sample *sample = [Sample new];
  store_through_pointer(&sample->delegate);
  collect_objects();
  if (sample->delegate != nil)
    check_item(sample->delegate);
  CHECK_EQ(items_finalized, sample->delegate == nil);
}

CASE(a_read_without_the_barrier_gives_a_weak_reference) {
  weak_globals[0] = kept[0] = [Item new];
  CHECK_EQ(tansu_weak_get(*(tansu_weak *)(void *)weak_globals), kept[0]);
}

/* clang ignores the word in these two places, and says so. */
#pragma clang diagnostic ignored "-Wignored-attributes"
#pragma clang diagnostic ignored "-Wattributes"

CASE(weak_locals_and_fields_of_structs_are_strong) {
  static struct {
    __weak id field;
  } record;
  __weak id local = [Item new];
  record.field = [Item new];
  collect_objects();
  check_item(local);
  check_item(record.field);
}

/* clang evaluates the expression before the arrow a second time, and passes that as the object. */
CASE(a_store_lands_in_the_first_object_that_its_expression_gives) {
  Sample *pair[] = {[Sample new], [Sample new]};
  int next = 0;
  pair[next++]->object = @"stored";
  CHECK(pair[0]->object != nil && pair[1]->object == nil);
}

static atomic_bool reading;

static void read_weak_globals(void) {
  for (; reading; sched_yield()) {
    for (int i = 0; i < COUNT; i++) {
      id target = weak_globals[i];
      if (target != nil)
        check_item(target);
    }
  }
}

CASE(a_racing_read_never_gives_a_finalized_object) {
  reading = true;
  struct thread reader = start_thread(UNKNOWN, read_weak_globals);
  for (int round = 0; round < 8; round++) {
    for (int i = 0; i < COUNT; i++)
      weak_globals[i] = [Item new];
    collect_objects();
  }
  reading = false;
  join_thread(reader);
  CHECK_GE(items_finalized, 8 * MOST);
}
