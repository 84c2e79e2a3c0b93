/* Finalizers: when they run, in what order, and what they may do. */
#include "support/support.h"

#include <setjmp.h>

typedef void registrar(void *, GC_finalization_proc, void *, GC_finalization_proc *, void **);

static void init_on_demand(void) {
  GC_set_finalize_on_demand(1);
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
}

static void finalize_thoroughly(void) {
  for (int i = 0; i < 6; i++)
    collect_and_finalize();
}

static int calls[GROUP_SIZE];

static void check_and_count(void *object, void *index) {
  CHECK(is_witness(object));
  CHECK_EQ(++calls[(size_t)index], 1);
  finalized++;
}

CASE(finalizer_runs_once_when_the_object_dies) {
  GC_INIT();
  struct group *group = hold_in(holders);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_register_finalizer(holders[i], check_and_count, (void *)i, NULL, NULL);
  finalize_thoroughly();
  CHECK_EQ(finalized, 0);
  drop_holders();
  collect();
  CHECK_GE(finalized, NEARLY_ALL);
  CHECK_FREED(group);
}

CASE(objects_of_every_kind_and_size_are_finalized) {
  GC_INIT();
  FILL_HOLDERS(GC_generic_malloc(holder * holder * 20, holder % 2));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_register_finalizer(holders[i], count_finalized, NULL, NULL, NULL);
  drop_holders();
  finalize_thoroughly();
  CHECK_GE(finalized, NEARLY_ALL);
}

static void never_called(void *object UNUSED, void *data UNUSED) {
  FAIL("a replaced finalizer ran");
}

CASE(registration_returns_and_replaces_the_old_finalizer) {
  static registrar *const registrars[] = {GC_register_finalizer, GC_register_finalizer_ignore_self,
                                          GC_register_finalizer_no_order,
                                          GC_register_finalizer_unreachable};
  GC_INIT();
  hold_in(holders);
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    GC_finalization_proc old = count_finalized;
    void *old_data = holders;
    registrars[i % 4](holders[i], never_called, calls, &old, &old_data);
    CHECK(old == NULL && old_data == NULL);
    registrars[i / 4 % 4](holders[i], i < 50 ? count_finalized : NULL, NULL, &old, &old_data);
    CHECK(old == never_called && old_data == calls);
  }
  GC_finalization_proc old = never_called;
  GC_register_finalizer(holders[99], NULL, NULL, &old, NULL);
  CHECK(old == NULL);
  drop_holders();
  finalize_thoroughly();
  CHECK_GE(finalized, 45);
  CHECK_LE(finalized, 50);
}

CASE(finalizer_for_an_address_outside_the_heap_is_ignored) {
  GC_INIT();
  for (int round = 0; round < 2; round++) {
    GC_finalization_proc old = count_finalized;
    void *old_data = holders;
    GC_register_finalizer(calls, never_called, calls, &old, &old_data);
    CHECK(old == NULL && old_data == NULL);
    finalize_thoroughly();
  }
}

static void check_child_and_data(void *object, void *data) {
  CHECK(is_witness(((void **)object)[1]));
  CHECK(is_witness(data));
  finalized++;
}

static void check_waiting_objects_are_whole(registrar *register_finalizer) {
  init_on_demand();
  FILL_HOLDERS(GC_malloc(32));
  struct group *reached = hold_in_word(1);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    register_finalizer(holders[i], check_child_and_data, new_witness(reached), NULL, NULL);
  CHECK_KEPT(reached);
  drop_holders();
  CHECK_KEPT(reached);
  CHECK_GE(GC_invoke_finalizers(), NEARLY_ALL);
  CHECK_FREED(reached);
}

CASE(waiting_object_keeps_its_children_and_data) {
  check_waiting_objects_are_whole(GC_register_finalizer);
}

CASE(java_style_keeps_the_children_of_unordered_objects) {
  GC_set_java_finalization(1);
  CHECK_EQ(GC_get_java_finalization(), 1);
  check_waiting_objects_are_whole(GC_register_finalizer_no_order);
}

CASE(data_that_points_to_the_object_keeps_it) {
  GC_INIT();
  hold_in(holders);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_register_finalizer_no_order(holders[i], count_finalized, holders[i], NULL, NULL);
  drop_holders();
  finalize_thoroughly();
  CHECK_EQ(finalized, 0);
}

struct link {
  struct link *next;
  bool finalized;
};

static int finalized_firsts, finalized_seconds;

static void finalize_link(void *object, void *counter) {
  ((struct link *)object)->finalized = true;
  ++*(int *)counter;
}

static struct link *new_link(struct link *next) {
  struct link *link = GC_malloc(sizeof *link);
  link->next = next;
  return link;
}

enum shape { CHAIN, CYCLE, SELF_LOOPS };

/* In each pair the first reaches the second through a plain object, or else each points to itself.
 */
static NOINLINE void drop_pairs(enum shape shape, registrar *register_first,
                                registrar *register_second) {
  GC_disable();
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    struct link *second = new_link(NULL);
    struct link *first = new_link(new_link(second));
    if (shape == CYCLE)
      second->next = first;
    if (shape == SELF_LOOPS) {
      first->next = first;
      second->next = (struct link *)&second->finalized;
    }
    register_first(first, finalize_link, &finalized_firsts, NULL, NULL);
    register_second(second, finalize_link, &finalized_seconds, NULL, NULL);
  }
  GC_enable();
}

static void check_firsts_go_before_seconds(registrar *register_first, registrar *register_second) {
  init_on_demand();
  drop_pairs(CHAIN, register_first, register_second);
  /* The seconds wait for as long as the firsts do. */
  collect();
  collect_and_finalize();
  CHECK_GE(finalized_firsts, NEARLY_ALL);
  CHECK_EQ(finalized_seconds, 0);
  collect_and_finalize();
  CHECK_GE(finalized_seconds, NEARLY_ALL);
}

CASE(ordered_finalizers_go_from_the_head) {
  check_firsts_go_before_seconds(GC_register_finalizer, GC_register_finalizer);
}

CASE(ignore_self_is_still_ordered) {
  check_firsts_go_before_seconds(GC_register_finalizer_ignore_self,
                                 GC_register_finalizer_ignore_self);
}

CASE(ordered_object_holds_back_an_unordered_one) {
  check_firsts_go_before_seconds(GC_register_finalizer, GC_register_finalizer_no_order);
}

CASE(unreachable_finalizer_waits_for_unordered_ones) {
  GC_set_java_finalization(1);
  check_firsts_go_before_seconds(GC_register_finalizer_no_order, GC_register_finalizer_unreachable);
}

static void check_one_collection_finalizes_both(enum shape shape, registrar *register_finalizer) {
  finalized_firsts = finalized_seconds = 0;
  drop_pairs(shape, register_finalizer, register_finalizer);
  collect_and_finalize();
  CHECK_GE(finalized_firsts, NEARLY_ALL);
  CHECK_GE(finalized_seconds, NEARLY_ALL);
}

CASE(unordered_finalizers_ignore_chains_and_cycles) {
  init_on_demand();
  for (enum shape shape = CHAIN; shape <= SELF_LOOPS; shape++)
    check_one_collection_finalizes_both(shape, GC_register_finalizer_no_order);
}

CASE(ignore_self_ignores_pointers_into_the_object) {
  init_on_demand();
  drop_pairs(SELF_LOOPS, GC_register_finalizer_ignore_self, GC_register_finalizer);
  collect_and_finalize();
  CHECK_GE(finalized_firsts, NEARLY_ALL);
  CHECK_EQ(finalized_seconds, 0);
}

static int warnings;

static void count_warning(char *format UNUSED, GC_word argument UNUSED) {
  warnings++;
}

CASE(ordered_cycles_are_never_finalized_and_draw_a_warning) {
  init_on_demand();
  GC_set_warn_proc(count_warning);
  drop_pairs(CYCLE, GC_register_finalizer, GC_register_finalizer_ignore_self);
  drop_pairs(SELF_LOOPS, GC_register_finalizer, GC_register_finalizer);
  finalize_thoroughly();
  CHECK_EQ(finalized_firsts + finalized_seconds, 0);
  CHECK_GT(warnings, 0);
}

CASE(ordering_follows_the_layout) {
  init_on_demand();
  GC_descr second_word_only = GC_make_descriptor((GC_word[]){2}, 2);
  FILL_HOLDERS(holder % 2 ? GC_malloc_atomic(16)
                          : GC_malloc_explicitly_typed(16, second_word_only));
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    *(void **)holders[i] = holders[i];
    GC_register_finalizer(holders[i], count_finalized, NULL, NULL, NULL);
  }
  drop_holders();
  collect_and_finalize();
  CHECK_GE(finalized, NEARLY_ALL);
}

static int notifications;

static void note_notification(void) {
  CHECK(GC_should_invoke_finalizers());
  /* It runs unlocked: Guile's starts a thread. */
  join_thread(start_thread((thread_function *)GC_clear_stack, NULL));
  notifications++;
}

CASE(on_demand_finalizers_wait_and_notify) {
  init_on_demand();
  CHECK_EQ(GC_get_finalize_on_demand(), 1);
  CHECK(GC_get_finalizer_notifier() == NULL);
  GC_set_finalizer_notifier(note_notification);
  CHECK(GC_get_finalizer_notifier() == note_notification);
  collect();
  CHECK(notifications == 0 && !GC_should_invoke_finalizers());
  CHECK_EQ(GC_invoke_finalizers(), 0);

  GC_word before = GC_get_gc_no();
  drop_finalizable(count_finalized);
  collect();
  CHECK_GE(notifications, 1);
  make_garbage(64 * KIB, 100);
  CHECK_LE(notifications, GC_get_gc_no() - before);
  CHECK_EQ(finalized, 0);
  CHECK(GC_should_invoke_finalizers());
  int count = GC_invoke_finalizers();
  CHECK_EQ(count, finalized);
  CHECK_GE(count, NEARLY_ALL);
  CHECK(!GC_should_invoke_finalizers());
}

CASE(notifier_is_silent_unless_on_demand) {
  GC_INIT();
  GC_set_finalizer_notifier(note_notification);
  drop_finalizable(count_finalized);
  collect();
  CHECK_GE(finalized, NEARLY_ALL);
  CHECK_EQ(notifications, 0);
}

static pthread_t allocating_thread;

static void check_thread_and_lock(void *object UNUSED, void *data UNUSED) {
  CHECK_EQ(pthread_self(), allocating_thread);
  GC_alloc_lock();
  finalized++;
  GC_alloc_unlock();
}

CASE(allocation_alone_runs_finalizers_on_its_thread_unlocked) {
  GC_INIT();
  allocating_thread = pthread_self();
  pthread_t idle = start_paused_thread(only_pause, NULL);
  drop_finalizable(check_thread_and_lock);
  for (size_t made = 0; finalized < NEARLY_ALL; made += 4 * KIB) {
    CHECK_LT(made, GIB);
    make_garbage(4 * KIB, 32);
  }
  finish_thread(idle);
}

static int awaited;

static void note_awaiting(void *object) {
  CHECK(is_witness(object));
  awaited++;
}

CASE(await_procedure_sees_each_queued_object) {
  init_on_demand();
  CHECK(GC_get_await_finalize_proc() == NULL);
  GC_set_await_finalize_proc(note_awaiting);
  CHECK(GC_get_await_finalize_proc() == note_awaiting);
  drop_finalizable(count_finalized);
  collect();
  collect();
  CHECK_GE(awaited, NEARLY_ALL);
  CHECK_EQ(GC_invoke_finalizers(), awaited);
}

static void allocate_and_collect(void *object, void *data UNUSED) {
  struct node *list = new_list(50);
  GC_gcollect();
  make_garbage(2 * KIB, WITNESS_SIZE);
  check_list(list, 50);
  CHECK(is_witness(object));
  finalized++;
}

CASE(finalizer_may_allocate_and_collect) {
  GC_INIT();
  drop_finalizable(allocate_and_collect);
  finalize_thoroughly();
  CHECK_GE(finalized, NEARLY_ALL);
  CHECK_LE(finalized, GROUP_SIZE);
}

static void allocate_heavily(void *object UNUSED, void *data UNUSED) {
  static __thread int depth;
  CHECK_LT(++depth, 50);
  KEEP_ALIVE(GC_malloc_atomic(100 * KIB));
  depth--;
  finalized++;
}

CASE(allocating_finalizers_do_not_nest_without_bound, .not_under_stress = TOO_BIG) {
  GC_INIT();
  GC_disable();
  for (int i = 0; i < 20; i++)
    drop_finalizable(allocate_heavily);
  GC_enable();
  finalize_thoroughly();
  CHECK_GE(finalized, 20 * NEARLY_ALL);
}

static void resurrect(void *object, void *data UNUSED) {
  CHECK_LT(finalized, GROUP_SIZE);
  holders[finalized++] = object;
}

CASE(finalizer_may_resurrect) {
  GC_INIT();
  drop_finalizable(resurrect);
  finalize_thoroughly();
  CHECK_GE(finalized, NEARLY_ALL);
  struct group *resurrected = new_group();
  for (int i = 0; i < finalized; i++)
    CHECK(is_witness(watch(resurrected, holders[i])));
  CHECK_KEPT(resurrected);
  drop_holders();
  CHECK_FREED(resurrected);
}

static void register_again(void *object, void *lives) {
  CHECK(is_witness(object));
  if ((uintptr_t)lives == 2)
    finalized++;
  else
    GC_register_finalizer(object, register_again, (void *)((uintptr_t)lives + 1), NULL, NULL);
}

CASE(finalizer_may_register_itself_again) {
  GC_INIT();
  drop_finalizable(register_again);
  finalize_thoroughly();
  CHECK_GE(finalized, NEARLY_ALL);
  CHECK_LE(finalized, GROUP_SIZE);
}

static void free_self(void *object, void *data UNUSED) {
  GC_free(object);
  finalized++;
}

CASE(finalizer_may_free_its_object) {
  GC_INIT();
  drop_finalizable(free_self);
  finalize_thoroughly();
  CHECK_GE(finalized, NEARLY_ALL);
  CHECK_KEPT(hold_in(holders));
}

static jmp_buf escape;

static void jump_out(void *object UNUSED, void *data UNUSED) {
  finalized++;
  longjmp(escape, 1);
}

CASE(finalizer_may_longjmp) {
  init_on_demand();
  drop_finalizable(jump_out);
  collect();
  setjmp(escape);
  GC_invoke_finalizers();
  CHECK_GE(finalized, NEARLY_ALL);
  CHECK_LE(finalized, GROUP_SIZE);
  check_collector_works();
}

CASE(finalizers_still_run_unasked_after_a_longjmp) {
  GC_INIT();
  GC_disable();
  drop_finalizable(jump_out);
  GC_enable();
  setjmp(escape);
  static int collections;
  while (finalized < 3) {
    CHECK_LT(collections++, 100);
    collect();
  }
}

static void *invoke_finalizers(void *unused UNUSED) {
  return (void *)(intptr_t)GC_invoke_finalizers();
}

CASE(threads_share_the_queue, .not_under_stress = TOO_BIG) {
  init_on_demand();
  for (int i = 0; i < 1000; i++)
    drop_finalizable(count_finalized);
  collect();
  pthread_t threads[] = {start_thread(invoke_finalizers, NULL),
                         start_thread(invoke_finalizers, NULL)};
  intptr_t run = (intptr_t)join_thread(threads[0]) + (intptr_t)join_thread(threads[1]);
  CHECK_EQ(run, finalized);
  CHECK_GE(run, 1000 * GROUP_SIZE - 100);
  CHECK_LE(run, 1000 * GROUP_SIZE);
}

CASE(finalize_all_runs_even_those_of_live_objects) {
  init_on_demand();
  hold_in(holders);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_register_finalizer(holders[i], check_and_count, (void *)i, NULL, NULL);
  drop_finalizable(register_again);
  GC_finalize_all();
  CHECK_EQ(finalized, 2 * GROUP_SIZE);
  drop_holders();
  finalize_thoroughly();
  CHECK_EQ(finalized, 2 * GROUP_SIZE);
}
