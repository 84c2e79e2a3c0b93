/* Weak references: short links, long links, and toggle references. */
#include "support/support.h"

struct link_calls {
  int (*add)(void **, const void *);
  int (*move)(void **, void **);
  int (*remove)(void **);
};

static const struct link_calls short_links = {GC_general_register_disappearing_link,
                                              GC_move_disappearing_link,
                                              GC_unregister_disappearing_link};
static const struct link_calls long_links = {GC_register_long_link, GC_move_long_link,
                                             GC_unregister_long_link};

/* Defines a case for each length of link. */
#define CASE_FOR_BOTH(id)                    \
  static void id(const struct link_calls *); \
  CASE(short_##id) {                         \
    GC_INIT();                               \
    id(&short_links);                        \
  }                                          \
  CASE(long_##id) {                          \
    GC_INIT();                               \
    id(&long_links);                         \
  }                                          \
  static void id(const struct link_calls *calls)

#define UNTOUCHED ((void *)0x11)

static void **new_slots(void) {
  void **slots = malloc(sizeof holders);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    slots[i] = UNTOUCHED;
  return slots;
}

static NOINLINE void **link_to_holders(const struct link_calls *calls, void **slots) {
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK_EQ(calls->add(&slots[i], holders[i]), GC_SUCCESS);
  return slots;
}

static NOINLINE size_t count_cleared(void *const *slots) {
  size_t cleared = 0;
  for (size_t i = 0; i < GROUP_SIZE; i++)
    cleared += slots[i] == NULL;
  return cleared;
}

static void let_holders_die(void) {
  drop_holders();
  collect();
}

CASE_FOR_BOTH(link_is_cleared_when_its_object_dies) {
  FILL_HOLDERS(GC_generic_malloc(1 + holder * holder * 10, holder % 2));
  void **slots = link_to_holders(calls, new_slots());
  collect();
  CHECK_EQ(count_cleared(slots), 0);
  let_holders_die();
  CHECK_GE(count_cleared(slots), NEARLY_ALL);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK_EQ(calls->remove(&slots[i]), slots[i] != NULL);
}

CASE_FOR_BOTH(link_may_lie_in_a_pointer_free_object) {
  hold_in(holders);
  void **slots =
      link_to_holders(calls, memcpy(GC_malloc_atomic(sizeof holders), holders, sizeof holders));
  collect();
  CHECK_EQ(memcmp(slots, holders, sizeof holders), 0);
  let_holders_die();
  CHECK_GE(count_cleared(slots), NEARLY_ALL);
}

CASE_FOR_BOTH(link_registered_again_follows_the_new_object) {
  hold_in(holders);
  void **slots = link_to_holders(calls, new_slots());
  void *lasting = GC_malloc(16);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK_EQ(calls->add(&slots[i], lasting), GC_DUPLICATE);
  let_holders_die();
  CHECK_EQ(count_cleared(slots), 0);
  KEEP_ALIVE(lasting);
}

CASE_FOR_BOTH(link_is_left_alone_once_unregistered) {
  CHECK_EQ(calls->remove(holders), 0);
  hold_in(holders);
  void **slots = link_to_holders(calls, new_slots());
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    CHECK_EQ(calls->remove((void **)((char *)&slots[i] + 1)), 0);
    CHECK_EQ(calls->remove(&slots[i]), 1);
    CHECK_EQ(calls->remove(&slots[i]), 0);
  }
  let_holders_die();
  CHECK_EQ(count_cleared(slots), 0);
}

CASE_FOR_BOTH(link_can_be_moved) {
  void **moved = new_slots();
  CHECK_EQ(calls->move(&moved[0], &moved[1]), GC_NOT_FOUND);
  hold_in(holders);
  void **slots = link_to_holders(calls, new_slots());
  CHECK_EQ(calls->move(&slots[0], &slots[0]), GC_SUCCESS);
  CHECK_EQ(calls->move(&slots[0], &slots[1]), GC_DUPLICATE);
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    slots[i] = holders;
    CHECK_EQ(calls->move(&slots[i], &moved[i]), GC_SUCCESS);
    CHECK_EQ(calls->move(&slots[i], &slots[i]), GC_NOT_FOUND);
    CHECK_EQ(moved[i], UNTOUCHED);
  }
  let_holders_die();
  CHECK_EQ(count_cleared(slots), 0);
  CHECK_GE(count_cleared(moved), NEARLY_ALL);
}

/* If it were not dropped, the link's slot would be cleared inside whatever reused the memory. */
CASE_FOR_BOTH(link_inside_a_dead_object_is_dropped) {
  hold_in(holders);
  hidden_pointer places[GROUP_SIZE];
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    void **container = GC_malloc_atomic(i % 10 ? 32 : 50000);
    container[1] = holders[i];
    CHECK_EQ(calls->add(&container[1], holders[i]), GC_SUCCESS);
    places[i] = hide(&container[1]);
  }
  collect();
  int still_registered = 0;
  for (size_t i = 0; i < GROUP_SIZE; i++)
    still_registered += calls->remove(reveal(places[i]));
  CHECK_LE(still_registered, GROUP_SIZE - NEARLY_ALL);
}

CASE_FOR_BOTH(link_to_an_uncollectable_object_stays) {
  FILL_HOLDERS(holder % 2 ? GC_malloc_uncollectable(16) : GC_malloc_atomic_uncollectable(16));
  void **slots = link_to_holders(calls, new_slots());
  let_holders_die();
  CHECK_EQ(count_cleared(slots), 0);
}

CASE(short_and_long_links_are_registered_apart) {
  GC_INIT();
  hold_in(holders);
  void **slots = link_to_holders(&short_links, new_slots());
  CHECK_EQ(GC_unregister_long_link(slots), 0);
  CHECK_EQ(GC_register_long_link(slots, holders[0]), GC_SUCCESS);
  CHECK_EQ(GC_unregister_disappearing_link(slots), 1);
  CHECK_EQ(GC_unregister_long_link(slots), 1);
}

static void *resurrected[GROUP_SIZE];

static void resurrect(void *object, void *data UNUSED) {
  resurrected[finalized++] = object;
}

CASE(short_links_go_before_finalizers_and_long_ones_after) {
  GC_set_finalize_on_demand(1);
  GC_INIT();
  FILL_HOLDERS(GC_malloc(16));
  void **shorts = link_to_holders(&short_links, new_slots());
  void **longs = link_to_holders(&long_links, new_slots());
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_register_finalizer(holders[i], resurrect, NULL, NULL, NULL);
  let_holders_die();
  CHECK_GE(count_cleared(shorts), NEARLY_ALL);
  CHECK_GE(GC_invoke_finalizers(), NEARLY_ALL);
  collect();
  CHECK_EQ(count_cleared(longs), 0);
  filled(resurrected, 0, sizeof resurrected);
  collect();
  CHECK_GE(count_cleared(longs), NEARLY_ALL);
}

CASE(short_link_goes_when_only_a_dying_object_holds_its_target) {
  GC_set_finalize_on_demand(1);
  GC_INIT();
  struct group *targets = hold_in(holders);
  void **slots = link_to_holders(&short_links, new_slots());
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    void **parent = GC_malloc(16);
    *parent = holders[i];
    GC_register_finalizer(parent, count_finalized, NULL, NULL, NULL);
  }
  let_holders_die();
  CHECK_GE(count_cleared(slots), NEARLY_ALL);
  CHECK_KEPT(targets);
}

static void check_link_was_cleared(void *object, void *data UNUSED) {
  CHECK(((void **)object)[1] == NULL);
  finalized++;
}

CASE(link_in_its_own_object_breaks_a_finalization_cycle) {
  GC_INIT();
  FILL_HOLDERS(GC_malloc(32));
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    void **object = holders[i];
    object[1] = object;
    CHECK_EQ(GC_register_disappearing_link(&object[1]), GC_SUCCESS);
    CHECK_EQ(GC_register_disappearing_link(&object[1]), GC_DUPLICATE);
    GC_register_finalizer(object, check_link_was_cleared, NULL, NULL, NULL);
  }
  drop_holders();
  collect_and_finalize();
  CHECK_GE(finalized, NEARLY_ALL);
}

CASE(link_inside_an_object_awaiting_finalization_still_works) {
  GC_set_finalize_on_demand(1);
  GC_INIT();
  hold_in(holders);
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    void **container = GC_malloc_atomic(32);
    container[1] = holders[i];
    GC_general_register_disappearing_link(&container[1], holders[i]);
    GC_register_finalizer(container, resurrect, NULL, NULL, NULL);
  }
  collect_and_finalize();
  CHECK_GE(finalized, NEARLY_ALL);
  let_holders_die();
  int cleared = 0;
  for (int i = 0; i < finalized; i++)
    cleared += ((void **)resurrected[i])[1] == NULL;
  CHECK_GE(cleared, finalized - (GROUP_SIZE - NEARLY_ALL));
}

CASE(two_hundred_thousand_links, .not_under_stress = TOO_BIG) {
  enum { COUNT = 200000 };
  GC_INIT();
  void **strong = GC_malloc(COUNT * sizeof *strong);
  void **weak = GC_malloc_atomic(COUNT * sizeof *weak);
  for (size_t i = 0; i < COUNT; i++) {
    weak[i] = GC_malloc(16);
    strong[i] = i % 2 ? weak[i] : NULL;
    CHECK_EQ(GC_general_register_disappearing_link(&weak[i], weak[i]), GC_SUCCESS);
  }
  collect();
  size_t cleared = 0;
  for (size_t i = 0; i < COUNT; i++) {
    CHECK(strong[i] == NULL || weak[i] == strong[i]);
    cleared += weak[i] == NULL;
    CHECK_EQ(GC_unregister_disappearing_link(&weak[i]), weak[i] != NULL);
  }
  CHECK_GE(cleared, COUNT / 2 - 100);
}

static void register_misaligned_link(void) {
  GC_general_register_disappearing_link((void **)((char *)holders + 1), GC_malloc(16));
}

CASE(misaligned_link_aborts_and_names_the_call) {
  GC_INIT();
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(register_misaligned_link)).err,
                 "GC_general_register_disappearing_link");
}

static GC_ToggleRefStatus toggle_answer;
static int toggle_questions;

static GC_ToggleRefStatus answer_toggle(void *object) {
  CHECK(is_witness(object));
  toggle_questions++;
  return toggle_answer;
}

static struct group *new_toggled_group(int is_strong) {
  struct group *group = hold_in(holders);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK_EQ(GC_toggleref_add(holders[i], is_strong), GC_SUCCESS);
  return group;
}

static void init_toggles(GC_ToggleRefStatus answer) {
  GC_INIT();
  CHECK(GC_get_toggleref_func() == NULL);
  GC_set_toggleref_func(answer_toggle);
  CHECK(GC_get_toggleref_func() == answer_toggle);
  toggle_answer = answer;
}

static int questions_in_one_collection(void) {
  toggle_questions = 0;
  collect();
  return toggle_questions;
}

CASE(toggle_reference_holds_while_strong) {
  init_toggles(GC_TOGGLE_REF_STRONG);
  struct group *group = new_toggled_group(0);
  drop_holders();
  CHECK_KEPT(group);
  CHECK_EQ(questions_in_one_collection(), GROUP_SIZE);
  toggle_answer = GC_TOGGLE_REF_WEAK;
  CHECK_FREED(group);
  CHECK_LE(questions_in_one_collection(), GROUP_SIZE - NEARLY_ALL);
}

CASE(strong_toggle_reference_holds_the_children_too) {
  init_toggles(GC_TOGGLE_REF_STRONG);
  FILL_HOLDERS(filled(GC_malloc(WITNESS_SIZE + sizeof(void *)), WITNESS_BYTE, WITNESS_SIZE));
  struct group *children = hold_in_word(WITNESS_SIZE / sizeof(void *));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    GC_toggleref_add(holders[i], 1);
  drop_holders();
  CHECK_KEPT(children);
}

CASE(weak_toggle_reference_can_turn_strong) {
  init_toggles(GC_TOGGLE_REF_WEAK);
  struct group *group = new_toggled_group(1);
  CHECK_KEPT(group);
  toggle_answer = GC_TOGGLE_REF_STRONG;
  drop_holders();
  CHECK_KEPT(group);
}

CASE(dropped_toggle_reference_is_not_asked_about_again) {
  init_toggles(GC_TOGGLE_REF_DROP);
  struct group *group = new_toggled_group(1);
  CHECK_EQ(questions_in_one_collection(), GROUP_SIZE);
  CHECK_EQ(questions_in_one_collection(), 0);
  drop_holders();
  CHECK_FREED(group);
}

CASE(toggle_reference_without_a_callback_is_ignored) {
  GC_INIT();
  struct group *group = new_toggled_group(1);
  drop_holders();
  CHECK_FREED(group);
}
