/* The allocation calls, GC_free, GC_realloc, and questions about an address. */
#include "support/support.h"

typedef void *allocator(size_t);

static allocator *const scanned_allocators[] = {GC_malloc, GC_malloc_ignore_off_page,
                                                GC_malloc_stubborn, GC_malloc_uncollectable};
static allocator *const pointer_free_allocators[] = {
    GC_malloc_atomic, GC_malloc_atomic_ignore_off_page, GC_malloc_atomic_uncollectable};

CASE(first_allocation_initializes) {
  CHECK(!GC_is_init_called());
  CHECK(GC_malloc_atomic(10) != NULL);
  CHECK(GC_is_init_called());
  check_collector_works();
}

static void check_shape(void *object, size_t size) {
  CHECK(object != NULL);
  CHECK_EQ((uintptr_t)object % 16, 0);
  CHECK_EQ(GC_base(object), object);
  CHECK_GE(GC_size(object), size);
  CHECK_LE(GC_size(object), 2 * size + 64);
}

CASE(every_size_is_aligned_and_bounded) {
  GC_INIT();
  for (size_t size = 0; size < 5 * MIB; size += 1 + size / 50) {
    check_shape(GC_malloc_atomic(size), size);
    if (size < 100 * KIB)
      check_shape(GC_malloc(size), size);
  }
}

CASE(every_allocator_gives_every_size) {
  GC_INIT();
  FOR_EACH_SIZE (size) {
    for (size_t i = 0; i < COUNT_OF(scanned_allocators); i++)
      check_shape(scanned_allocators[i](size), size);
    for (size_t i = 0; i < COUNT_OF(pointer_free_allocators); i++)
      check_shape(pointer_free_allocators[i](size), size);
  }
}

CASE(objects_do_not_overlap) {
  GC_INIT();
  FILL_HOLDERS(GC_malloc_atomic(holder * 7));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    filled(holders[i], (int)i, GC_size(holders[i]));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    CHECK(is_filled(holders[i], (int)i, GC_size(holders[i])));
}

CASE(empty_objects_are_distinct) {
  GC_INIT();
  FILL_HOLDERS(GC_malloc(0));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    for (size_t j = 0; j < i; j++)
      CHECK_NE(holders[i], holders[j]);
  CHECK_KEPT(watch_holders());
}

static void *checked_and_dirtied(void *object, size_t size) {
  CHECK(object != NULL);
  if (!is_filled(object, 0, size))
    FAIL("a new object of %zu bytes is not cleared", size);
  return filled(object, 0xee, size);
}

CASE(collected_memory_comes_back_cleared) {
  GC_INIT();
  for (int round = 0; round < 3; round++) {
    FOR_EACH_SIZE (size) {
      for (size_t made = 0; made < 16 * KIB; made += size + 64) {
        filled(GC_malloc_atomic(size), 0xee, size);
        checked_and_dirtied(GC_malloc(size), size);
        checked_and_dirtied(GC_malloc_ignore_off_page(size), size);
      }
    }
    collect();
  }
}

CASE(freed_memory_comes_back_cleared) {
  GC_INIT();
  for (size_t i = 0; i < COUNT_OF(scanned_allocators); i++) {
    FOR_EACH_SIZE (size) {
      for (int round = 0; round < 3; round++) {
        GC_free(filled(GC_malloc_atomic(size), 0xee, size));
        GC_free(checked_and_dirtied(scanned_allocators[i](size), size));
      }
    }
  }
}

CASE(scanned_objects_keep_what_they_point_to) {
  GC_INIT();
  for (size_t i = 0; i < COUNT_OF(scanned_allocators); i++) {
    for (size_t words = 1; words <= 4096; words *= 16) {
      FILL_HOLDERS(scanned_allocators[i](words * sizeof(void *)));
      CHECK_KEPT(hold_in_word(words - 1));
    }
  }
}

CASE(pointer_free_objects_keep_nothing) {
  GC_INIT();
  for (size_t i = 0; i < COUNT_OF(pointer_free_allocators); i++) {
    for (size_t words = 1; words <= 4096; words *= 64) {
      FILL_HOLDERS(pointer_free_allocators[i](words * sizeof(void *)));
      CHECK_FREED(hold_in_word(words - 1));
    }
  }
}

CASE(unreachable_objects_of_every_size_are_freed) {
  GC_INIT();
  for (size_t size = 8; size <= 256 * KIB; size *= 8) {
    FILL_HOLDERS(holder % 2 ? GC_malloc(size) : GC_malloc_atomic(size));
    struct group *group = watch_holders();
    CHECK_KEPT(group);
    drop_holders();
    CHECK_FREED(group);
  }
}

CASE(unreachable_cycles_are_freed) {
  GC_INIT();
  FILL_HOLDERS(new_list(2));
  for (size_t i = 0; i < GROUP_SIZE; i++)
    ((struct node *)holders[i])->next->next = holders[i];
  struct group *cycles = watch_holders();
  drop_holders();
  CHECK_FREED(cycles);
}

CASE(uncollectable_objects_are_roots_until_freed) {
  GC_INIT();
  for (size_t size = 16; size <= 64 * KIB; size *= 64) {
    FILL_HOLDERS(GC_malloc_uncollectable(size));
    struct group *children = hold_in_word(1);
    hidden_pointer hidden[GROUP_SIZE];
    for (size_t i = 0; i < GROUP_SIZE; i++)
      hidden[i] = hide(holders[i]);
    drop_holders();
    CHECK_KEPT(children);
    for (size_t i = 0; i < GROUP_SIZE; i++)
      GC_free(reveal(hidden[i]));
    CHECK_FREED(children);
  }
}

CASE(pointer_free_uncollectable_objects_stay) {
  GC_INIT();
  FILL_HOLDERS(GC_malloc_atomic_uncollectable(holder % 2 ? 32 : 20000));
  struct group *group = watch_holders();
  drop_holders();
  CHECK_KEPT(group);
}

CASE(freed_memory_is_reused_without_collecting) {
  GC_INIT();
  GC_disable();
  GC_free(NULL);
  FOR_EACH_SIZE (size) {
    for (size_t made = 0; made < 32 * MIB; made += size + 100)
      GC_free(GC_malloc_atomic(size));
  }
  CHECK_LT(GC_get_heap_size(), 24 * MIB);
}

CASE(freeing_spares_the_neighbours) {
  GC_INIT();
  FOR_EACH_SIZE (size) {
    if (size > 50 * KIB)
      break;
    FILL_HOLDERS(filled(GC_malloc(size), (int)holder, size));
    for (size_t i = 0; i < GROUP_SIZE; i += 2) {
      GC_free(holders[i]);
      holders[i] = NULL;
    }
    collect();
    for (size_t i = 0; i < GROUP_SIZE; i += 2)
      holders[i] = filled(GC_malloc(size), (int)i, size);
    for (size_t i = 0; i < GROUP_SIZE; i++)
      CHECK(is_filled(holders[i], (int)i, size));
  }
}

CASE(realloc_keeps_contents_and_clears_the_growth) {
  GC_INIT();
  char *object = NULL;
  size_t old_size = 0;
  for (size_t size = 1; size < 6 * MIB; size += 1 + size / 3) {
    object = GC_realloc(object, size);
    check_shape(object, size);
    CHECK(is_filled(object, 0x11, old_size));
    CHECK(is_filled(object + old_size, 0, size - old_size));
    filled(object, 0x11, size);
    old_size = size;
  }
  for (size_t size = old_size; size > 0; size = size * 2 / 3) {
    object = GC_realloc(object, size);
    CHECK(is_filled(object, 0x11, size));
  }
}

CASE(realloc_clears_what_an_earlier_shrink_cut_off) {
  GC_INIT();
  FOR_EACH_SIZE (size) {
    size_t shrunk = size - size / 4;
    char *object = GC_realloc(filled(GC_malloc(size), 0x11, size), shrunk);
    object = GC_realloc(object, size);
    CHECK(is_filled(object, 0x11, shrunk));
    CHECK(is_filled(object + shrunk, 0, size - shrunk));
  }
}

CASE(realloc_of_null_allocates_and_to_zero_frees) {
  GC_INIT();
  CHECK(GC_realloc(NULL, 0) != NULL);
  FILL_HOLDERS(GC_realloc(NULL, 32));
  CHECK_KEPT(hold_in_word(3));
  GC_disable();
  for (int i = 0; i < 1000; i++)
    CHECK(GC_realloc(GC_malloc_atomic(100 * KIB), 0) == NULL);
  CHECK_LT(GC_get_heap_size(), 24 * MIB);
}

CASE(realloc_keeps_the_kind) {
  GC_INIT();
  for (int kind = GC_I_PTRFREE; kind <= KIND_ATOMIC_UNCOLLECTABLE; kind++) {
    void *object = GC_generic_or_special_malloc(8, kind);
    FOR_EACH_SIZE (size) {
      object = GC_realloc(object, size);
      CHECK_EQ(GC_get_kind_and_size(object, NULL), kind);
    }
  }
  FILL_HOLDERS(GC_realloc(GC_malloc_atomic(8), 500));
  CHECK_FREED(hold_in_word(40));
  FILL_HOLDERS(GC_realloc(GC_malloc(5000), 8000));
  CHECK_KEPT(hold_in_word(999));
}

CASE(strings_are_copied_into_pointer_free_objects) {
  GC_INIT();
  char *copy = GC_strdup("paulownia");
  CHECK_EQ(strcmp(copy, "paulownia"), 0);
  CHECK_EQ(GC_get_kind_and_size(copy, NULL), GC_I_PTRFREE);
  CHECK_EQ(strcmp(GC_strdup(""), ""), 0);
  CHECK(GC_strdup(NULL) == NULL);
  CHECK_EQ(strcmp(GC_strndup("paulownia", 4), "paul"), 0);
  CHECK_EQ(strcmp(GC_strndup("paulownia", 0), ""), 0);
  CHECK_EQ(strcmp(GC_strndup("paulownia", SIZE_MAX), "paulownia"), 0);
  CHECK_EQ(GC_get_kind_and_size(GC_strndup("paulownia", 4), NULL), GC_I_PTRFREE);
}

CASE(strndup_reads_no_further_than_its_limit, .tansu_only = "Boehm calls strlen") {
  GC_INIT();
  size_t page = (size_t)getpagesize();
  char *text = filled(map_memory(2 * page), 'x', page);
  CHECK_EQ(mprotect(text + page, page, PROT_NONE), 0);
  CHECK_EQ(strlen(GC_strndup(text, page)), page);
}

static void *aligned_object(size_t alignment, size_t size, bool posix) {
  void *object = NULL;
  if (posix)
    CHECK_EQ(GC_posix_memalign(&object, alignment, size), 0);
  else
    object = GC_memalign(alignment, size);
  CHECK(object != NULL);
  CHECK_EQ((uintptr_t)object % alignment, 0);
  CHECK(is_filled(object, 0, size));
  char *base = GC_base(object);
  CHECK_LE((char *)object + size, base + GC_size(base));
  return object;
}

static void check_alignments(size_t least, size_t greatest) {
  for (size_t alignment = least; alignment <= greatest; alignment *= 2) {
    FOR_EACH_SIZE (size) {
      GC_free(filled(aligned_object(alignment, size, size % 2), 0xee, size));
    }
    FILL_HOLDERS(aligned_object(holder < 4 ? alignment : least, 24, holder % 2));
    CHECK_KEPT(hold_in_word(2));
  }
}

CASE(aligned_objects_are_cleared_and_scanned) {
  GC_INIT();
  check_alignments(8, 4096);
}

CASE(aligned_objects_need_no_interior_pointers) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  check_alignments(32, 1024);
}

CASE(alignment_may_exceed_a_page, .tansu_only = "Boehm aligns to 4096 at most") {
  GC_INIT();
  check_alignments(8 * KIB, 4 * MIB);
}

CASE(posix_memalign_refuses_bad_alignments) {
  GC_INIT();
  static const size_t alignments[] = {0, 1, 3, 4, 24, 100, SIZE_MAX};
  void *result = &result;
  for (size_t i = 0; i < COUNT_OF(alignments); i++)
    CHECK_EQ(GC_posix_memalign(&result, alignments[i], 8), EINVAL);
  CHECK_EQ(result, &result);
}

CASE(base_maps_any_inner_address_to_the_start) {
  GC_INIT();
  FOR_EACH_SIZE (size) {
    char *object = GC_malloc(size);
    for (size_t offset = 0; offset < size; offset += 1 + size / 97) {
      CHECK_EQ(GC_base(object + offset), object);
      CHECK(GC_is_heap_ptr(object + offset));
    }
    CHECK_EQ(GC_base(object + size), object);
  }
}

CASE(addresses_outside_the_heap_have_no_base) {
  CHECK(GC_base(holders) == NULL);
  GC_INIT();
  make_garbage(KIB, 16);
  int local = 0;
  void *const outside[] = {NULL,       (void *)1,          &local,        holders,
                           "constant", calloc(1, 16),      map_memory(1), (void *)(1UL << 47),
                           (void *)-1, (void *)(1UL << 63)};
  for (size_t i = 0; i < COUNT_OF(outside); i++) {
    CHECK(GC_base(outside[i]) == NULL);
    CHECK(!GC_is_heap_ptr(outside[i]));
  }
  CHECK_EQ(GC_size(NULL), 0);
}

CASE(base_forgets_a_large_object_that_was_freed) {
  GC_INIT();
  char *object = GC_malloc(3 * MIB);
  hidden_pointer middle = hide(object + MIB);
  GC_free(object);
  collect();
  CHECK(GC_base(reveal(middle)) == NULL);
}

CASE(size_map_predicts_object_sizes) {
  GC_INIT();
  for (int size = 0; size <= 256; size++) {
    size_t actual = GC_size(GC_malloc((size_t)size));
    CHECK_EQ(GC_get_size_map_at(size), actual);
  }
  CHECK_EQ(GC_get_size_map_at(-1), -1);
  CHECK_EQ(GC_get_size_map_at(1 << 30), -1);
}

CASE(pages_can_be_made_executable) {
  GC_set_pages_executable(1);
  GC_INIT();
  CHECK(GC_get_pages_executable());
  static const unsigned char return_42[] = {0xb8, 42, 0, 0, 0, 0xc3};
  FOR_EACH_SIZE (size) {
    void *code = memcpy(GC_malloc_atomic(size + sizeof return_42), return_42, sizeof return_42);
    KEEP_ALIVE(code);
    CHECK_EQ(((int (*)(void))code)(), 42);
  }
}

#define OVER_4_GIB (4 * GIB + 64 * MIB)

CASE(pointer_free_object_over_4_gib, .not_under_stress = TOO_BIG) {
  GC_INIT();
  char *object = GC_malloc_atomic(OVER_4_GIB);
  check_shape(object, OVER_4_GIB);
  struct group *group = new_group();
  holders[0] = (char *)watch(group, object) + OVER_4_GIB - 1;
  *(char *)holders[0] = 7;
  CHECK_EQ(GC_base(holders[0]), object);
  CHECK_KEPT(group);
  CHECK_EQ(*(char *)holders[0], 7);
}

CASE(scanned_object_over_4_gib, .tansu_only = "Boehm makes all of it resident",
     .not_under_stress = TOO_BIG) {
  GC_INIT();
  void **slots = GC_malloc(GROUP_SIZE * sizeof *slots);
  struct group *group = hold_in(slots);
  char *object = GC_malloc(OVER_4_GIB);
  check_shape(object, OVER_4_GIB);
  memcpy(object + OVER_4_GIB - sizeof holders, slots, sizeof holders);
  filled(slots, 0, sizeof holders);
  collect();
  CHECK_EQ(count_survivors(group), GROUP_SIZE);
  KEEP_ALIVE(object);
}
