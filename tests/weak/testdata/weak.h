/* What the programs here share. */
#ifndef WEAK_H
#define WEAK_H

#include "safety.h"

#include <tansu.h>

/* Tests of a million objects would take hours if nearly every allocation collected. */
#define LARGE .not_under_stress = "makes a great many objects"

enum { MILLION = 1000000 };

/* A stale word may keep a few dead objects. */
#define CHECK_MOST(part, whole) CHECK_GE(part, (whole) - (whole) / 16)

/* Allocates until collections have come by themselves, so that they are of the kind that the leg asks for. */
static NOINLINE UNUSED void churn(void) {
  clear_stack();
  for (GC_word end = GC_get_gc_no() + 2; GC_get_gc_no() < end;)
    CHECK(GC_malloc(4 * KIB) != NULL);
  make_garbage(16 * KIB);
}

static NOINLINE UNUSED void collect_fully(void) {
  clear_stack();
  GC_gcollect();
  GC_invoke_finalizers();
}

static inline void collect_both_ways(void) {
  churn();
  collect_fully();
}

static inline tansu_weak weak_to(const void *object) {
  tansu_weak reference = tansu_make_weak(object);
  CHECK_NE(reference, 0);
  return reference;
}

static NOINLINE UNUSED size_t count_cleared(const tansu_weak *references, size_t count) {
  size_t cleared = 0;
  for (size_t i = 0; i < count; i++)
    cleared += tansu_weak_get(references[i]) == NULL;
  return cleared;
}

static inline tansu_weak_table *new_table(void) {
  tansu_weak_table *table = tansu_new_weak_table();
  CHECK(table != NULL);
  return table;
}

static inline void put(tansu_weak_table *table, const void *key, const void *value) {
  CHECK(tansu_weak_table_put(table, key, value));
}

static inline size_t count_keys(tansu_weak_table *table) {
  return tansu_weak_table_keys(table, NULL, 0);
}

static inline uint32_t random_below(uint64_t *state, uint32_t limit) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*state >> 33) % limit;
}

/* Runs body on three threads of a kind, while this one collects in each way and does `meanwhile`. */

static atomic_bool racing;

static inline void race(enum thread_kind kind, void (*body)(void), void (*meanwhile)(void)) {
  struct thread threads[3];
  racing = true;
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    threads[i] = start_thread(kind, body);
  for (int round = 0; round < 6; round++) {
    meanwhile();
    collect_both_ways();
  }
  racing = false;
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    join_thread(threads[i]);
}

/* Movable objects that only a movable array reaches, with garbage between them. */

enum { MOVABLES = 2000 };

struct movable {
  size_t number;
  char rest[48];
};

static struct movable **volatile movables;
static hidden_pointer first_addresses[MOVABLES];

static NOINLINE UNUSED void make_sparse_movables(void) {
  movables = tansu_alloc_movable_array(tansu_define_layout(sizeof(void *), (size_t[]){0}, 1), MOVABLES);
  GC_disable();
  for (size_t i = 0; i < MOVABLES * 16; i++) {
    struct movable *made = tansu_alloc_movable_data(sizeof *made);
    made->number = i / 16;
    movables[i / 16] = made;
    first_addresses[i / 16] = hide(made);
  }
  GC_enable();
}

static NOINLINE UNUSED void move_movables(void) {
  clear_stack();
  tansu_compact();
  size_t moved = 0;
  for (size_t i = 0; i < MOVABLES; i++)
    moved += hide(movables[i]) != first_addresses[i];
  CHECK_GT(moved, MOVABLES / 2);
}

#endif
