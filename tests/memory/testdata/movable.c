/* What moves, what stays, and what follows a moved object. */
#include "items.h"

enum { COUNT = 10000, MOST = COUNT - 100, SOME = 500 };

CASE(objects_move_and_their_pointers_follow) {
  make_sparse_items(COUNT);
  compact();
  CHECK_GT(count_moved(), MOST);
  make_garbage(4 * MIB, sizeof(struct item));
  compact();
  CHECK_GT(count_moved(), MOST);
}

/* Every 16th item is given to hold. */
static void check_stay_when(void (*hold)(size_t index, struct item *item)) {
  make_sparse_items(COUNT);
  for (size_t i = 0; i < SOME; i++)
    hold(i, items[i * 16]);
  compact();
  for (size_t i = 0; i < SOME; i++)
    CHECK(!has_moved(items[i * 16]));
  CHECK_GT(count_moved(), MOST - SOME);
}

static void *volatile in_data[SOME];
static void *volatile *volatile place;

static void hold_start(size_t index, struct item *item) { place[index] = item; }
static void hold_end(size_t index, struct item *item) { place[index] = item + 1; }

CASE(word_in_static_data_pins) {
  place = in_data;
  check_stay_when(hold_start);
}

CASE(word_just_past_the_end_pins) {
  place = in_data;
  check_stay_when(hold_end);
}

CASE(word_on_the_stack_pins) {
  void *on_stack[SOME];
  place = on_stack;
  check_stay_when(hold_start);
  KEEP_ALIVE(on_stack);
}

enum { INDEXED = 5000, FAR = 1 << 28 };

static atomic_int spinning;

/* As an optimiser leaves a loop: only base + 8 * index leads to the item. */
static NOINLINE uintptr_t far_base(void) {
  return (uintptr_t)items[INDEXED] - 8 * (uintptr_t)FAR;
}

static void *spin_with_base_and_index(void *unused UNUSED) {
  uintptr_t base = far_base(), index = FAR;
  clear_stack();
  __asm__ volatile("movl $1, %0; 1: pause; cmpl $0, %0; jne 1b" : "+m"(spinning) : "S"(base), "D"(index) : "memory", "cc");
  return NULL;
}

CASE(base_and_index_of_a_stopped_thread_pin) {
  make_sparse_items(COUNT);
  pthread_t thread = start_thread(spin_with_base_and_index, NULL);
  while (!spinning)
    sched_yield();
  compact();
  spinning = 0;
  join_thread(thread);
  CHECK(!has_moved(items[INDEXED]));
  CHECK_GT(count_moved(), MOST);
}

static atomic_int handling;

static void wait_in_handler(int number UNUSED) {
  for (handling = 1; handling;)
    clear_scratch_registers();
}

CASE(base_and_index_beneath_a_signal_handler_pin) {
  make_sparse_items(COUNT);
  signal(SIGUSR1, wait_in_handler);
  pthread_t thread = start_thread(spin_with_base_and_index, NULL);
  while (!spinning)
    sched_yield();
  pthread_kill(thread, SIGUSR1);
  while (!handling)
    sched_yield();
  compact();
  spinning = handling = 0;
  join_thread(thread);
  CHECK(!has_moved(items[INDEXED]));
}

CASE(base_and_index_of_the_calling_thread_pin) {
  make_sparse_items(COUNT);
  register uintptr_t base __asm__("r14") = far_base();
  register uintptr_t index __asm__("r15") = FAR;
  __asm__ volatile("" : "+r"(base), "+r"(index) : : "memory");
  compact();
  __asm__ volatile("" : "+r"(base), "+r"(index) : : "memory");
  CHECK(!has_moved(items[INDEXED]));
}

CASE(word_in_an_ordinary_object_pins) {
  place = GC_malloc(sizeof in_data);
  check_stay_when(hold_start);
}

static void hold_in_list(size_t index UNUSED, struct item *item) {
  void **cell = GC_malloc(2 * sizeof *cell);
  cell[0] = in_data[0];
  cell[1] = item;
  in_data[0] = cell;
}

CASE(word_in_an_ordinary_list_pins) { check_stay_when(hold_in_list); }

CASE(word_in_a_typed_object_pins) {
  place = GC_calloc_explicitly_typed(SOME, sizeof(void *), GC_make_descriptor((GC_word[]){1}, 1));
  check_stay_when(hold_start);
}

static void hold_as_target(size_t index, struct item *item) {
  CHECK_EQ(GC_general_register_disappearing_link((void **)&place[index], item), GC_SUCCESS);
}

static void hold_a_link_inside(size_t index UNUSED, struct item *item) {
  CHECK_EQ(GC_register_long_link((void **)&item->not_a_pointer, items), GC_SUCCESS);
}

CASE(target_of_a_link_stays) {
  place = calloc(SOME, sizeof *place);
  check_stay_when(hold_as_target);
}

CASE(holder_of_a_link_stays) { check_stay_when(hold_a_link_inside); }

static void pin_twice_and_unpin(size_t index UNUSED, struct item *item) {
  CHECK(tansu_pin(item) && tansu_pin(&item->number));
  tansu_unpin(item);
}

CASE(pins_nest) {
  check_stay_when(pin_twice_and_unpin);
  for (size_t i = 0; i < SOME; i++)
    tansu_unpin(items[i * 16]);
  compact();
  CHECK_GT(count_moved(), MOST - SOME / 2);
  CHECK_CONTAINS(STDERR_OF(tansu_unpin(items[0])), "is not pinned");
}

CASE(pin_keeps_alive) {
  make_sparse_items(COUNT);
  hidden_pointer first = hide(items[0]);
  CHECK(tansu_pin(items[0]) && tansu_pin(NULL));
  items = NULL;
  compact();
  size_t length = 0;
  for (struct item *item = reveal(first); length == 0 || item != reveal(first); item = item->next)
    CHECK_EQ(item->number, length++ * 4099 % COUNT);
  CHECK_EQ(length, COUNT);
}

CASE(exact_pointers_may_be_interior_foreign_or_to_ordinary_objects) {
  GC_set_all_interior_pointers(0);
  make_sparse_items(COUNT);
  for (size_t i = 0; i < COUNT; i += 4) {
    items[i]->other = (char *)items[i + 1] + 19;
    items[i + 1]->other = (char *)items[i + 1] + sizeof(struct item);
    items[i + 2]->other = (char *)&item_count + 1;
    items[i + 3]->other = filled(GC_malloc_atomic(40), 7, 40);
    items[i + 3]->not_a_pointer = hide(items[i + 3]->other);
  }
  compact();
  make_garbage(MIB, 40);
  for (size_t i = 0; i < COUNT; i += 4) {
    CHECK(items[i]->other == (char *)items[i + 1] + 19 && items[i + 1]->other == (char *)(items[i + 1] + 1));
    CHECK(items[i + 2]->other == (char *)&item_count + 1);
    CHECK(items[i + 3]->other == reveal(items[i + 3]->not_a_pointer) && is_filled(items[i + 3]->other, 7, 40));
  }
  CHECK_GT(count_moved(), MOST);
}

CASE(other_words_neither_pin_nor_change) {
  make_sparse_items(COUNT);
  for (size_t i = 0; i < COUNT; i++)
    items[i]->not_a_pointer = (uintptr_t)items[i];
  compact();
  CHECK_GT(count_moved(), MOST);
  for (size_t i = 0; i < COUNT; i++)
    CHECK_EQ(~items[i]->not_a_pointer, items[i]->birthplace);
}

static size_t data_size(size_t i) {
  return i % 100 == 0 ? 5000 + i : i % 200;
}

static NOINLINE void attach_data_and_arrays(void) {
  GC_disable();
  for (size_t i = 0; i < COUNT * 4; i++) {
    struct item *array = tansu_alloc_movable_array(item_layout, 1 + i / 4 % 70), *last = &array[i / 4 % 70];
    last->other = tansu_alloc_movable_data(data_size(i / 4));
    CHECK(is_filled(last->other, 0, data_size(i / 4)));
    filled(last->other, i / 4 % 256, data_size(i / 4));
    last->birthplace = hide(last->other);
    last->not_a_pointer = hide(array);
    items[i / 4]->other = (char *)array;
  }
  GC_enable();
}

CASE(arrays_and_data_move) {
  make_sparse_items(COUNT);
  attach_data_and_arrays();
  compact();
  size_t arrays_moved = 0, data_moved = 0;
  for (size_t i = 0; i < COUNT; i++) {
    struct item *last = (struct item *)items[i]->other + i % 70;
    CHECK(is_filled(last->other, i % 256, data_size(i)));
    arrays_moved += last->not_a_pointer != hide(items[i]->other);
    data_moved += last->birthplace != hide(last->other);
  }
  CHECK(arrays_moved > COUNT / 2 && data_moved > COUNT / 2);
}

CASE(hash_is_stable_and_well_mixed) {
  make_sparse_items(COUNT);
  size_t buckets[16] = {0};
  for (size_t i = 0; i < COUNT; i++)
    buckets[(items[i]->not_a_pointer = tansu_identity_hash(items[i])) % 16]++;
  compact();
  CHECK_GT(count_moved(), MOST);
  for (size_t i = 0; i < COUNT; i++)
    CHECK_EQ(tansu_identity_hash(&items[i]->number), items[i]->not_a_pointer);
  for (size_t i = 0; i < 16; i++)
    CHECK_GT(buckets[i], COUNT / 20);
  char *ordinary = GC_malloc(32);
  CHECK(tansu_identity_hash(ordinary) == tansu_identity_hash(ordinary + 8) && tansu_identity_hash(ordinary) != tansu_identity_hash(NULL));
}

static size_t deaths, deaths_elsewhere;

static void note_death(void *object, void *number) {
  CHECK_EQ(((struct item *)object)->number, number);
  deaths++;
  deaths_elsewhere += has_moved(object);
}

CASE(finalizers_follow) {
  make_sparse_items(COUNT);
  for (size_t i = 0; i < COUNT; i++)
    GC_register_finalizer_no_order(items[i], note_death, (void *)i, NULL, NULL);
  compact();
  CHECK(count_moved() > MOST && deaths == 0);
  for (size_t i = 0; i < COUNT; i++)
    items[i] = items[i]->next = NULL;
  collect();
  CHECK(deaths <= COUNT && deaths_elsewhere > MOST - 100);
}

CASE(ordinary_objects_never_move) {
  define_layouts();
  items = tansu_alloc_movable_array(pointer_layout, COUNT);
  for (size_t i = 0; i < COUNT * STEP; i++) {
    struct item *item = items[i / STEP] = GC_malloc(sizeof *item);
    item->birthplace = hide(item);
  }
  compact();
  for (size_t i = 0; i < COUNT; i++)
    CHECK(!has_moved(items[i]));
}

#define CHECK_REFUSED(call, reason) CHECK_CONTAINS(STDERR_OF(CHECK((call) == NULL)), reason)

CASE(bad_layouts_are_refused_with_the_cause) {
  CHECK_REFUSED(tansu_define_layout(32, (size_t[]){0, 12}, 2), "offset 12 is not a multiple of 8");
  CHECK_REFUSED(tansu_define_layout(32, (size_t[]){32}, 1), "offset 32 is outside the object");
  CHECK_REFUSED(tansu_define_layout(20, (size_t[]){16}, 1), "offset 16 is outside the object");
  CHECK_REFUSED(tansu_define_layout(32, (size_t[]){-8}, 1), "is outside the object");
  CHECK_REFUSED(tansu_define_layout(0, NULL, 0), "the size is 0");
  CHECK_REFUSED(tansu_define_layout(SIZE_MAX, NULL, 0), "the size is over");
  CHECK_REFUSED(tansu_define_layout(32, NULL, 1), "no list of 1 offsets");
  CHECK_REFUSED(tansu_alloc_movable(NULL), "NULL layout");
  CHECK_REFUSED(tansu_alloc_movable_array(NULL, 1), "NULL layout");
  CHECK(tansu_alloc_movable(tansu_define_layout(20, (size_t[]){8, 0, 8}, 3)) != NULL);
  CHECK(tansu_alloc_movable(tansu_define_layout(3, NULL, 0)) != NULL);
}

static void resize_a_movable_object(void) {
  GC_realloc(tansu_alloc_movable(item_layout), 100);
}

CASE(impossible_requests_harm_nothing) {
  define_layouts();
  CHECK_REFUSED(tansu_alloc_movable_array(item_layout, SIZE_MAX / 8), "Out of Memory");
  CHECK_REFUSED(tansu_alloc_movable_data(SIZE_MAX), "Out of Memory");
  CHECK(tansu_alloc_movable_array(item_layout, 0) != NULL);
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(resize_a_movable_object)).err, "cannot be resized");
}
