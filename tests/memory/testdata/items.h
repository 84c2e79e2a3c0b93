/* Movable objects that remember where they were made, in a movable array. */
#ifndef ITEMS_H
#define ITEMS_H

#include "memory.h"

struct item {
  struct item *next;
  hidden_pointer birthplace;
  char *other;
  size_t number;
  uintptr_t not_a_pointer;
};

enum { ITEM_SLOT = 48, STEP = 8 };

static tansu_layout item_layout, pointer_layout;
static struct item **volatile items;
static size_t item_count;

static UNUSED void define_layouts(void) {
  item_layout = tansu_define_layout(sizeof(struct item), (size_t[]){offsetof(struct item, other), offsetof(struct item, next)}, 2);
  pointer_layout = tansu_define_layout(sizeof(void *), (size_t[]){0}, 1);
  CHECK(item_layout != NULL && pointer_layout != NULL);
}

/* Leaves that many items, each alone among dead neighbours. They form a ring, as well as being listed. */
static NOINLINE UNUSED void make_sparse_items(size_t count) {
  define_layouts();
  GC_disable();
  items = tansu_alloc_movable_array(pointer_layout, item_count = count);
  for (size_t i = 0; i < count * STEP; i++) {
    struct item *item = tansu_alloc_movable(item_layout);
    CHECK(item != NULL && is_filled(item, 0, sizeof *item));
    *item = (struct item){.birthplace = hide(item), .number = i / STEP};
    items[i / STEP] = item;
  }
  for (size_t i = 0; i < count; i++)
    items[i]->next = items[(i + 4099) % count];
  GC_enable();
}

static UNUSED bool has_moved(const struct item *item) {
  return item->birthplace != hide(item);
}

/* Checks the items, and counts those that have moved. */
static NOINLINE UNUSED size_t count_moved(void) {
  size_t moved = 0;
  for (size_t i = 0; i < item_count; i++) {
    CHECK(items[i]->number == i && items[i]->next == items[(i + 4099) % item_count] && GC_base(items[i]) == items[i]);
    moved += has_moved(items[i]);
  }
  return moved;
}

static UNUSED void compact(void) {
  clear_stack();
  tansu_compact();
}

#endif
