/* Garbage, lists and byte patterns. */
#ifndef OBJECTS_H
#define OBJECTS_H

/* From the smallest class to several chunks, on both sides of likely boundaries. */
static const size_t assorted_sizes[] UNUSED = {
    1, 8, 15, 16, 17, 48, 100, 256, 1000, 2047, 2048, 4096, 8191, 16384, 40000, 300000, 3 * MIB};

#define FOR_EACH_SIZE(size)         \
  for (size_t size_index = 0, size; \
       size_index < COUNT_OF(assorted_sizes) && (size = assorted_sizes[size_index]); size_index++)

static NOINLINE UNUSED bool is_filled(const void *start, int byte, size_t size) {
  const unsigned char *bytes = start;
  KEEP_ALIVE(bytes);
  return size == 0 || (bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static NOINLINE UNUSED void *filled(void *object, int byte, size_t size) {
  CHECK(object != NULL);
  memset(object, byte, size);
  KEEP_ALIVE(object);
  return object;
}

static NOINLINE UNUSED void make_garbage(size_t total, size_t each) {
  for (size_t made = 0; made < total; made += each)
    filled(GC_malloc(each), 0x5a, each);
}

/* One full collection, with no stale pointer left below the caller's frame. */
static UNUSED void collect(void) {
  clear_stack();
  GC_gcollect();
}

struct node {
  struct node *next;
  size_t number;
};

static NOINLINE UNUSED struct node *new_list(size_t length) {
  struct node *head = NULL;
  for (size_t i = 1; i <= length; i++) {
    struct node *node = GC_malloc(sizeof *node);
    CHECK(node != NULL);
    *node = (struct node){head, i};
    head = node;
  }
  return head;
}

static NOINLINE UNUSED void check_list(const struct node *node, size_t length) {
  for (; length > 0; length--, node = node->next) {
    CHECK(node != NULL);
    CHECK_EQ(node->number, length);
  }
  CHECK(node == NULL);
}

/* A short spell of ordinary work: a list must outlive a collection and the reuse of its garbage. */
static NOINLINE UNUSED void check_collector_works(void) {
  struct node *list = new_list(500);
  GC_word before = GC_get_gc_no();
  GC_gcollect();
  CHECK_GT(GC_get_gc_no(), before);
  make_garbage(32 * KIB, sizeof *list);
  check_list(list, 500);
}

/* Returns how many collections it took to allocate that much garbage. */
static UNUSED GC_word collections_during(size_t garbage) {
  GC_word before = GC_get_gc_no();
  make_garbage(garbage, 200);
  return GC_get_gc_no() - before;
}

#endif
