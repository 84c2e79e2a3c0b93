/* Objects with an explicit layout: gc_typed.h and gc_gcj.h. */
#include "support/support.h"

#define WORDS(count) ((count) * sizeof(GC_word))

/* A layout of that many words, with pointers in two of them. */
static GC_descr describe(size_t length, size_t first, size_t second) {
  GC_word *bitmap = calloc(length / GC_WORDSZ + 1, sizeof *bitmap);
  GC_set_bit(bitmap, first);
  GC_set_bit(bitmap, second);
  GC_descr descriptor = GC_make_descriptor(bitmap, length);
  /* The descriptor must not depend on the caller's bitmap. */
  free(filled(bitmap, 0, sizeof *bitmap * (length / GC_WORDSZ + 1)));
  return descriptor;
}

static void *cleared(void *object, size_t size) {
  CHECK(object != NULL && is_filled(object, 0, size));
  CHECK_GE(GC_size(object), size);
  return object;
}

CASE(only_described_words_are_traced) {
  static const size_t lengths[] = {4, 62, 63, 64, 65, 130, 3000};
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    size_t length = lengths[i];
    GC_descr descriptor = describe(length, 1, length - 1);
    FILL_HOLDERS(cleared(GC_malloc_explicitly_typed(WORDS(length), descriptor), WORDS(length)));
    struct group *first = hold_in_word(1);
    struct group *last = hold_in_word(length - 1);
    CHECK_FREED(hold_in_word(0));
    CHECK_FREED(hold_in_word(length - 2));
    CHECK_KEPT(first);
    CHECK_KEPT(last);
  }
}

CASE(words_past_the_bitmap_are_not_traced) {
  GC_INIT();
  GC_descr descriptor = describe(2, 0, 1);
  FILL_HOLDERS(GC_malloc_explicitly_typed(WORDS(6), descriptor));
  CHECK_KEPT(hold_in_word(1));
  CHECK_FREED(hold_in_word(2));
}

CASE(empty_bitmap_traces_nothing) {
  GC_INIT();
  GC_descr descriptor = GC_make_descriptor((GC_word[]){0}, 4);
  FILL_HOLDERS(GC_malloc_explicitly_typed(WORDS(4), descriptor));
  CHECK_FREED(hold_in_word(0));
}

CASE(layouts_of_one_size_do_not_mix) {
  GC_INIT();
  const GC_descr descriptors[] = {describe(4, 0, 2), describe(4, 1, 3)};
  struct group *traced = new_group();
  struct group *untraced = new_group();
  FILL_HOLDERS(GC_malloc_explicitly_typed(WORDS(4), descriptors[holder % 2]));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    for (size_t word = 0; word < 4; word++)
      ((void **)holders[i])[word] = new_witness(word % 2 == i % 2 ? traced : untraced);
  CHECK_KEPT(traced);
  CHECK_FREED(untraced);
}

/* The Objective-C runtime makes one for each class. */
CASE(thousands_of_descriptors_stay_exact) {
  GC_INIT();
  GC_descr descriptor = 0;
  for (size_t i = 0; i < 5000; i++)
    descriptor = describe(200, i % 100, 100 + i / 50);
  FILL_HOLDERS(GC_malloc_explicitly_typed(WORDS(200), descriptor));
  CHECK_KEPT(hold_in_word(199));
  CHECK_FREED(hold_in_word(198));
}

CASE(typed_objects_are_freed_and_come_back_cleared) {
  GC_INIT();
  GC_descr descriptor = describe(3, 0, 2);
  for (int round = 0; round < 3; round++) {
    FILL_HOLDERS(filled(cleared(GC_malloc_explicitly_typed(40, descriptor), 40), 0xee, 40));
    struct group *objects = watch_holders();
    GC_free(filled(GC_malloc_explicitly_typed(40, descriptor), 0xee, 40));
    cleared(GC_malloc_explicitly_typed(40, descriptor), 40);
    drop_holders();
    CHECK_FREED(objects);
  }
}

CASE(typed_ignore_off_page_follows_the_layout) {
  GC_INIT();
  GC_descr descriptor = describe(2000, 1, 1999);
  FILL_HOLDERS(
      cleared(GC_malloc_explicitly_typed_ignore_off_page(WORDS(2000), descriptor), WORDS(2000)));
  CHECK_KEPT(hold_in_word(1999));
  CHECK_FREED(hold_in_word(1000));
}

CASE(typed_array_repeats_the_layout) {
  GC_INIT();
  static const size_t shapes[][2] = {{1, 4}, {2, 4}, {7, 5}, {51, 4}, {1001, 5}, {9, 100}};
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    size_t count = shapes[i][0];
    size_t words = shapes[i][1];
    GC_descr descriptor = describe(words, 1, words - 1);
    FILL_HOLDERS(
        cleared(GC_calloc_explicitly_typed(count, WORDS(words), descriptor), count * WORDS(words)));
    CHECK_KEPT(hold_in_word(count / 2 * words + 1));
    CHECK_KEPT(hold_in_word(count * words - 1));
    CHECK_FREED(hold_in_word(count * words - 2));
  }
  CHECK(GC_calloc_explicitly_typed(0, WORDS(4), describe(4, 1, 3)) != NULL);
}

struct vtable {
  void *class;
  GC_word descriptor;
};

static struct vtable third_word_traced = {NULL, (GC_word)1 << 61 | GC_DS_BITMAP};

enum { DEBUG_ENVIRONMENT = 1, PLAIN_ENVIRONMENT = 2 };

static struct GC_ms_entry *mark_fourth_word(GC_word *object, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, GC_word environment) {
  CHECK(environment == DEBUG_ENVIRONMENT || environment == PLAIN_ENVIRONMENT);
  void **body = environment == DEBUG_ENVIRONMENT ? GC_USR_PTR_FROM_BASE(object) : (void *)object;
  return GC_MARK_AND_PUSH(body[3], top, limit, &body[3]);
}

static void init_gcj(void) {
  GC_INIT();
  GC_init_gcj_malloc(GC_GCJ_RESERVED_MARK_PROC_INDEX, (void *)mark_fourth_word);
}

static void *checked_gcj(void *object, size_t size, const struct vtable *vtable, int kind) {
  CHECK(object != NULL);
  KEEP_ALIVE(object);
  CHECK_EQ(*(void **)object, vtable);
  CHECK(is_filled((void **)object + 1, 0, size - WORDS(1)));
  CHECK_EQ(GC_get_kind_and_size(GC_base(object), NULL), kind);
  return object;
}

CASE(gcj_objects_follow_their_vtable) {
  init_gcj();
  struct vtable *vtable = &third_word_traced;
  CHECK_GT(GC_gcj_kind, KIND_ATOMIC_UNCOLLECTABLE);
  FILL_HOLDERS(checked_gcj(GC_gcj_malloc(40, vtable), 40, vtable, GC_gcj_kind));
  CHECK_KEPT(hold_in_word(2));
  CHECK_FREED(hold_in_word(3));
  FILL_HOLDERS(
      checked_gcj(GC_gcj_malloc_ignore_off_page(40000, vtable), 40000, vtable, GC_gcj_kind));
  CHECK_KEPT(hold_in_word(2));
  CHECK_FREED(hold_in_word(3));
}

CASE(gcj_vtable_may_name_the_reserved_procedure) {
  init_gcj();
  static struct vtable vtable = {NULL,
                                 GC_MAKE_PROC(GC_GCJ_RESERVED_MARK_PROC_INDEX, PLAIN_ENVIRONMENT)};
  FILL_HOLDERS(GC_gcj_malloc(40, &vtable));
  CHECK_KEPT(hold_in_word(3));
  CHECK_FREED(hold_in_word(2));
}

CASE(gcj_debug_objects_always_use_the_procedure) {
  init_gcj();
  struct vtable *vtable = &third_word_traced;
  CHECK_NE(GC_gcj_debug_kind, GC_gcj_kind);
  FILL_HOLDERS(
      checked_gcj(GC_debug_gcj_malloc(40, vtable, GC_EXTRAS), 40, vtable, GC_gcj_debug_kind));
  CHECK_KEPT(hold_in_word(3));
  CHECK_FREED(hold_in_word(2));
}

CASE(gcj_layouts_are_ignored_on_request) {
  setenv("GC_IGNORE_GCJ_INFO", "1", 1);
  init_gcj();
  FILL_HOLDERS(GC_gcj_malloc(40, &third_word_traced));
  CHECK_KEPT(hold_in_word(3));
}
