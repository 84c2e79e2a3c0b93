/* objc/objc-auto.h. */
#import "objects.h"

static id kept[COUNT];

static void drop_items(void) {
  fill_with_items(kept);
  empty(kept);
  clear_stack();
}

CASE(each_kind_of_collection_finalizes_before_it_returns) {
  CHECK(objc_collectingEnabled() && objc_collecting_enabled());
  GC_set_finalize_on_demand(1);
  for (unsigned long kind = OBJC_RATIO_COLLECTION; kind <= OBJC_EXHAUSTIVE_COLLECTION; kind++) {
    drop_items();
    objc_collect(kind % 2 ? kind | OBJC_WAIT_UNTIL_DONE : kind);
    CHECK_GE(items_finalized, (kind + 1) * MOST);
  }
}

CASE(if_needed_goes_by_the_threshold, .not_under_stress = "counts collections") {
  objc_collect(OBJC_FULL_COLLECTION);
  GC_word before = GC_get_gc_no();
  drop_items();
  objc_collect_if_needed(OBJC_FULL_COLLECTION);
  objc_collect(OBJC_EXHAUSTIVE_COLLECTION | OBJC_COLLECT_IF_NEEDED);
  CHECK_EQ(GC_get_gc_no(), before);
  objc_setCollectionThreshold(KIB);
  [[NSGarbageCollector defaultCollector] collectIfNeeded];
  CHECK_GE(items_finalized, MOST);
  objc_setCollectionRatio(5);
  CHECK_EQ(GC_get_full_freq(), 5);
}

CASE(if_needed_asks_for_more_in_a_large_heap, .not_under_stress = "counts collections") {
  kept[0] = GC_malloc_atomic(256 * MIB);
  objc_collect(OBJC_FULL_COLLECTION);
  GC_disable();
  make_garbage(2 * MIB);
  GC_enable();
  GC_word before = GC_get_gc_no();
  objc_collect_if_needed(0);
  CHECK_EQ(GC_get_gc_no(), before);
  KEEP_ALIVE(kept);
}

/* Its finalize makes the next of `number` generations, which is garbage at once. */
@interface Parent : Item
@end

@implementation Parent
- (void)finalize {
  if (number != 1)
    ((Item *)[Parent new])->number = number - 1;
  [super finalize];
}
@end

static NOINLINE void drop_parents(long generations) {
  for (int i = 0; i < COUNT; i++)
    ((Item *)[Parent new])->number = generations;
}

CASE(exhaustive_collection_repeats_and_ends) {
  drop_parents(5);
  clear_stack();
  [[GCCollector defaultCollector] collectExhaustively];
  CHECK_GE(items_finalized, 5 * MOST);
  drop_parents(INT32_MAX);
  clear_stack();
  objc_collect(OBJC_EXHAUSTIVE_COLLECTION);
  CHECK_GE(items_finalized, 10 * MOST);
}

CASE(disabling_nests) {
  NSGarbageCollector *collector = [NSGarbageCollector defaultCollector];
  [collector enable];
  [collector disable];
  [collector disable];
  drop_items();
  [collector enable];
  objc_collect(OBJC_EXHAUSTIVE_COLLECTION);
  CHECK(![collector isEnabled] && objc_collectingEnabled() && items_finalized == 0);
  [collector enable];
  objc_collect(OBJC_FULL_COLLECTION);
  CHECK([collector isEnabled] && items_finalized >= MOST);
}

/* Holds. */

static hidden_pointer held[COUNT];

static NOINLINE void hold_twice(void) {
  for (int i = 0; i < COUNT; i++) {
    const void *item = CFRetain([Item new]);
    [[GCCollector defaultCollector] disableCollectorForPointer:item];
    held[i] = hide(item);
  }
}

static NOINLINE void check_and_release_once(void) {
  for (int i = 0; i < COUNT; i++) {
    id item = reveal(held[i]);
    check_item(item);
    if (i % 3 == 0)
      CFRelease(item);
    else if (i % 3 == 1)
      CHECK_EQ(NSMakeCollectable(item), item);
    else
      [[GCCollector defaultCollector] enableCollectorForPointer:item];
  }
}

CASE(holds_are_counted) {
  hold_twice();
  for (int holds = 2; holds > 0; holds--) {
    collect_objects();
    check_and_release_once();
  }
  collect_objects();
  CHECK_GE(items_finalized, MOST);
}

CASE(nil_and_constants_can_be_held) {
  capture_stderr();
  objc_release_hold(objc_hold(nil));
  objc_release_hold(objc_hold(@"constant"));
  CHECK_EQ(captured_stderr()[0], '\0');
}

static NOINLINE void fill_held_memory(unsigned long options) {
  id *slots = NSAllocateCollectable(COUNT * sizeof(id), options | NSCollectorDisabledOption);
  fill_with_items(slots);
  held[0] = hide(slots);
}

CASE(collectable_memory_follows_its_options) {
  fill_held_memory(NSScannedOption);
  collect_objects();
  check_items(reveal(held[0]));
  fill_held_memory(0);
  collect_objects();
  CHECK(items_finalized >= MOST && items_finalized <= COUNT);
}

/* The stack. */

enum { DEPTH = 6000, STAIN = 0x5a5a5a5a };

static NOINLINE size_t count_and_leave_stains(void) {
  volatile long words[DEPTH];
  KEEP_ALIVE(words);
  size_t stains = 0;
  for (size_t i = 0; i < DEPTH; i++) {
    stains += words[i] == STAIN;
    words[i] = STAIN;
  }
  return stains;
}

CASE(clearing_the_stack_wipes_finished_frames) {
  count_and_leave_stains();
  CHECK_GT(count_and_leave_stains(), DEPTH - 100);
  objc_clear_stack(0);
  CHECK_LT(count_and_leave_stains(), 100);
}

static void *clear_deeply(void *result) {
  objc_clear_stack(OBJC_CLEAR_RESIDENT_STACK);
  return result;
}

CASE(clearing_stays_inside_a_small_stack) {
  for (size_t size = 32 * KIB; size <= 2 * MIB; size *= 2) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);
    struct thread thread = {.kind = UNKNOWN};
    CHECK_EQ(pthread_create(&thread.id, &attributes, clear_deeply, kept), 0);
    CHECK_EQ(join_thread(thread), kept);
  }
}

/* Compare and swap. */

@interface Link : Item {
@public
  Link *next;
}
@end

@implementation Link
@end

static id volatile top;

static void push_links(void) {
  for (int i = 0; i < COUNT; i++) {
    Link *link = [Link new];
    do {
      link->next = top;
      if (i % 8 == 0)
        sched_yield();
    } while (!objc_atomicCompareAndSwapGlobalBarrier(link->next, link, &top));
  }
}

CASE(compare_and_swap_loses_nothing) {
  struct thread other = start_thread(UNKNOWN, push_links);
  push_links();
  join_thread(other);
  CHECK(!objc_atomicCompareAndSwapInstanceVariable(nil, nil, (id *)&((Link *)top)->next));
  collect_objects();
  int length = 0;
  for (Link *link = top; link != nil; link = link->next, length++)
    check_item(link);
  CHECK_EQ(length, 2 * COUNT);
}
