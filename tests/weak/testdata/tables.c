/* Weak tables. */
#include "weak.h"

enum { COUNT = 256 };

static tansu_weak_table *volatile table;
static void *volatile keys[COUNT];
static tansu_weak values[COUNT];

static NOINLINE void fill(void *(*new_value)(void *key)) {
  table = new_table();
  for (size_t i = 0; i < COUNT; i++) {
    void *value = new_value(keys[i] = new_object());
    values[i] = weak_to(value);
    put(table, keys[i], value);
  }
}

static NOINLINE void check_filled(void) {
  CHECK_EQ(count_keys(table), COUNT);
  CHECK_EQ(count_cleared(values, COUNT), 0);
  for (size_t i = 0; i < COUNT; i++)
    CHECK_EQ(tansu_weak_table_get(table, keys[i]), tansu_weak_get(values[i]));
}

static void drop_keys(void) {
  for (size_t i = 0; i < COUNT; i++)
    keys[i] = NULL;
}

static void *box(void *contents) {
  void **made = GC_malloc(sizeof *made);
  *made = contents;
  return made;
}

static void *plain_value(void *key UNUSED) { return new_object(); }
static void *value_with_table(void *key UNUSED) { return box(table); }
static void *key_itself(void *key) { return key; }

static void check_entries_go_with_keys(void *(*new_value)(void *key)) {
  fill(new_value);
  collect_both_ways();
  check_filled();
  drop_keys();
  collect_fully();
  CHECK_MOST(count_cleared(values, COUNT), COUNT);
  CHECK_MOST(COUNT - count_keys(table), COUNT);
}

CASE(entries_go_with_their_keys) { check_entries_go_with_keys(plain_value); }
CASE(a_value_does_not_keep_its_key) { check_entries_go_with_keys(box); }
CASE(a_key_that_is_its_own_value_dies) { check_entries_go_with_keys(key_itself); }

static NOINLINE tansu_weak drop_table(void) {
  tansu_weak reference = weak_to(table);
  table = NULL;
  return reference;
}

static void check_entries_go_with_table(void *(*new_value)(void *key)) {
  fill(new_value);
  collect_both_ways();
  check_filled();
  tansu_weak reference = drop_table();
  collect_fully();
  CHECK_EQ(tansu_weak_get(reference), NULL);
  CHECK_MOST(count_cleared(values, COUNT), COUNT);
}

CASE(entries_go_with_their_table) { check_entries_go_with_table(plain_value); }
CASE(a_value_does_not_keep_its_table) { check_entries_go_with_table(value_with_table); }

CASE(putting_replaces_and_null_removes) {
  table = new_table();
  void *key = new_object(), *first = new_object(), *second = new_object();
  CHECK_EQ(tansu_weak_table_get(table, key), NULL);
  put(table, key, NULL);
  put(table, key, first);
  put(table, key, second);
  CHECK_EQ(tansu_weak_table_get(table, key), second);
  CHECK_EQ(tansu_weak_table_get(new_table(), key), NULL);
  CHECK_EQ(count_keys(table), 1);
  put(table, key, NULL);
  CHECK_EQ(tansu_weak_table_get(table, key), NULL);
  CHECK_EQ(tansu_weak_table_put(table, NULL, first), 0);
  CHECK_EQ(tansu_weak_table_get(table, NULL), NULL);
  CHECK_EQ(count_keys(table), 0);
}

static NOINLINE void replace_values(void) {
  for (size_t i = 0; i < COUNT; i++)
    put(table, keys[i], i % 2 ? NULL : new_object());
}

CASE(replaced_and_removed_values_die_and_new_ones_do_not) {
  fill(plain_value);
  collect_both_ways();
  replace_values();
  collect_both_ways();
  CHECK_MOST(count_cleared(values, COUNT), COUNT);
  for (size_t i = 0; i < COUNT; i += 2)
    check_contents(tansu_weak_table_get(table, keys[i]));
}

CASE(keys_are_listed_as_far_as_there_is_room) {
  fill(plain_value);
  void *listed[COUNT + 1] = {NULL};
  CHECK_EQ(tansu_weak_table_keys(table, listed, 3), COUNT);
  CHECK(listed[2] != NULL && listed[3] == NULL);
  CHECK_EQ(tansu_weak_table_keys(table, listed, COUNT + 1), COUNT);
  CHECK_EQ(listed[COUNT], NULL);
  for (size_t i = 0; i < COUNT; i++) {
    CHECK(tansu_weak_table_get(table, listed[i]) != NULL);
    put(table, listed[i], NULL);
  }
  CHECK_EQ(count_keys(table), 0);
}

static NOINLINE void put_odd_addresses(void) {
  table = new_table();
  keys[0] = new_object();
  put(table, keys[0], (void *)7);
  put(table, (char *)keys[0] + 9, (char *)new_object() + 5);
  put(table, values, new_object());
  put(table, (void *)1, (void *)UINTPTR_MAX);
}

CASE(keys_and_values_may_be_interior_or_foreign) {
  put_odd_addresses();
  collect_both_ways();
  CHECK_EQ(count_keys(table), 4);
  CHECK_EQ(tansu_weak_table_get(table, keys[0]), 7);
  check_contents((char *)tansu_weak_table_get(table, (char *)keys[0] + 9) - 5);
  check_contents(tansu_weak_table_get(table, values));
  CHECK_EQ(tansu_weak_table_get(table, (void *)1), UINTPTR_MAX);
}

static void check_keys_leave_by(void (*remove)(void *key)) {
  fill(plain_value);
  for (size_t i = 0; i < COUNT; i++)
    remove(keys[i]);
  CHECK_EQ(count_keys(table), 0);
  for (size_t i = 0; i < COUNT; i++)
    CHECK_EQ(tansu_weak_table_get(table, new_object()), NULL);
  collect_fully();
  CHECK_MOST(count_cleared(values, COUNT), COUNT);
}

static void clear_weak(void *key) { tansu_clear_weak(key); }

CASE(a_freed_key_leaves) { check_keys_leave_by(GC_free); }
CASE(a_cleared_key_leaves) { check_keys_leave_by(clear_weak); }

CASE(a_freed_table_lets_its_values_go) {
  fill(plain_value);
  GC_free(table);
  table = new_table();
  CHECK_EQ(count_keys(table), 0);
  collect_both_ways();
  CHECK_MOST(count_cleared(values, COUNT), COUNT);
}

CASE(clearing_the_references_to_a_table_leaves_its_entries) {
  fill(plain_value);
  tansu_clear_weak(table);
  collect_both_ways();
  check_filled();
}

static NOINLINE void link_movables(void) {
  make_sparse_movables();
  table = new_table();
  for (size_t i = 0; i < MOVABLES; i++)
    put(table, movables[i], movables[(i + 1) % MOVABLES]);
}

static NOINLINE void put_movable_keys(void) {
  make_sparse_movables();
  table = new_table();
  for (size_t i = 0; i < MOVABLES; i++)
    put(table, movables[i], (void *)(i + 1));
}

CASE(moved_keys_are_found) {
  put_movable_keys();
  move_movables();
  for (size_t i = 0; i < MOVABLES; i++)
    CHECK_EQ(tansu_weak_table_get(table, movables[i]), i + 1);
}

CASE(movable_values_stay_right) {
  link_movables();
  clear_stack();
  tansu_compact();
  for (size_t i = 0; i < MOVABLES; i++)
    CHECK_EQ(tansu_weak_table_get(table, movables[i]), movables[(i + 1) % MOVABLES]);
}

/* Chains, in which each value is the next key. A collector that goes over the entries once for each link would time out. */

static tansu_weak_table **volatile tables;

static NOINLINE void make_chain(size_t length, size_t table_count, bool backwards) {
  tables = GC_malloc(table_count * sizeof *tables);
  for (size_t i = 0; i < table_count; i++)
    tables[i] = new_table();
  void **links = GC_malloc((length + 1) * sizeof *links);
  for (size_t i = 0; i <= length; i++)
    links[i] = GC_malloc(8);
  for (size_t n = 0; n < length; n++) {
    size_t i = backwards ? length - 1 - n : n;
    put(tables[i * 7 % table_count], links[i], links[i + 1]);
  }
  keys[0] = links[0];
  values[0] = weak_to(links[length]);
  GC_free(links);
}

static NOINLINE void walk_chain(size_t length, size_t table_count) {
  void *link = keys[0];
  for (size_t i = 0; i < length; i++)
    CHECK((link = tansu_weak_table_get(tables[i * 7 % table_count], link)) != NULL);
  CHECK_EQ(link, tansu_weak_get(values[0]));
}

static void check_chain(size_t length, size_t table_count, bool backwards) {
  make_chain(length, table_count, backwards);
  collect_both_ways();
  walk_chain(length, table_count);
  drop_keys();
  collect_fully();
  size_t left = 0;
  for (size_t i = 0; i < table_count; i++)
    left += count_keys(tables[i]);
  CHECK_EQ(left, 0);
}

CASE(short_chain) { check_chain(300, 3, true); }
CASE(million_links_put_forwards, LARGE) { check_chain(MILLION, 1, false); }
CASE(million_links_put_backwards, LARGE) { check_chain(MILLION, 1, true); }
CASE(million_links_across_many_tables, LARGE) { check_chain(MILLION, MILLION / 10, true); }

static NOINLINE void nest_tables(size_t depth) {
  keys[0] = new_object();
  for (size_t i = 0; i < depth; i++) {
    tansu_weak_table *outer = new_table();
    put(outer, keys[0], table);
    table = outer;
  }
}

CASE(tables_nested_as_values_of_one_key, LARGE) {
  nest_tables(MILLION / 10);
  collect_both_ways();
  size_t depth = 0;
  for (tansu_weak_table *inner = table; inner != NULL; inner = tansu_weak_table_get(inner, keys[0]))
    depth++;
  CHECK_EQ(depth, MILLION / 10);
}

/* A dead owner's table must still serve it, for keys that are alive. */

static size_t owners_ended;

static void use_table(void *object) {
  check_contents(tansu_weak_table_get(*(tansu_weak_table **)object, keys[0]));
  owners_ended++;
}

static void finalize_owner(void *object, void *unused UNUSED) { use_table(object); }

static void *finalizable_owner(void) {
  void *owner = GC_malloc(sizeof(void *));
  GC_register_finalizer_no_order(owner, finalize_owner, NULL, NULL, NULL);
  return owner;
}

static void *instance_owner(void) { return tansu_alloc_instance(sizeof(void *), use_table); }

static NOINLINE void make_owners(void *(*new_owner)(void)) {
  keys[0] = new_object();
  for (size_t i = 0; i < COUNT; i++) {
    tansu_weak_table *owned = new_table();
    put(owned, keys[0], new_object());
    *(tansu_weak_table **)new_owner() = owned;
  }
}

static void check_owners(void *(*new_owner)(void)) {
  GC_set_finalize_on_demand(1);
  make_owners(new_owner);
  churn();
  churn();
  collect_fully();
  CHECK_MOST(owners_ended, COUNT);
}

CASE(table_of_a_finalizable_object) { check_owners(finalizable_owner); }
CASE(table_of_a_dead_instance) { check_owners(instance_owner); }

static void check_key_has_left(void *key, void *unused UNUSED) {
  CHECK_EQ(tansu_weak_table_get(table, key), NULL);
  owners_ended++;
}

static void *value_of_finalizable_key(void *key) {
  GC_register_finalizer(key, check_key_has_left, NULL, NULL, NULL);
  return box(key);
}

CASE(a_key_leaves_before_its_finalizer_runs) {
  check_entries_go_with_keys(value_of_finalizable_key);
  CHECK_MOST(owners_ended, COUNT);
}

/* Each thread has keys of its own, and takes values out and puts them under other keys, as marking goes on. */
static void shuffle_entries(void) {
  enum { OWN = 32 };
  void *volatile own[OWN];
  for (size_t i = 0; i < OWN; i++)
    put(table, own[i] = new_object(), new_object());
  for (size_t i = 0; racing; i = (i + 1) % OWN) {
    void *value = tansu_weak_table_get(table, own[i]);
    check_contents(value);
    if (i % 2)
      put(table, own[i], NULL);
    put(table, own[i] = new_object(), i % 3 ? value : new_object());
    if (i == 0)
      usleep(100);
  }
}

CASE(threads_share_a_table) {
  fill(plain_value);
  race(UNKNOWN, shuffle_entries, replace_values);
}

static void get_and_pause(void) {
  void *volatile held[COUNT];
  for (size_t i = 0; i < COUNT; i++)
    held[i] = tansu_weak_table_get(table, keys[i]);
  drop_keys();
  pause_thread();
  for (size_t i = 0; i < COUNT; i++)
    check_contents(held[i]);
}

CASE(what_an_unregistered_thread_has_got_stays_alive) {
  fill(plain_value);
  while_paused(UNKNOWN, get_and_pause, collect_both_ways);
}
