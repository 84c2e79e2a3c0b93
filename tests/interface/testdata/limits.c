/* Sizes that cannot be met, heap limits, and address-space limits. */
#include "support/support.h"

static const size_t impossible_sizes[] = {
    SIZE_MAX,           SIZE_MAX - 1,     SIZE_MAX - 15, SIZE_MAX - 40,   SIZE_MAX - 4096,
    SIZE_MAX - 2 * MIB, SIZE_MAX / 2 + 1, SIZE_MAX / 2,  (size_t)1 << 60, (size_t)1 << 47};

static int hook_calls;
static size_t hook_size;

static void *refuse(size_t size) {
  hook_calls++;
  hook_size = size;
  return NULL;
}

static void init_quietly(void) {
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
}

static void check_every_allocator_refuses(size_t size) {
  static GC_word vtable[2];
  static const struct GC_finalizer_closure closure = {count_finalized, NULL};
  GC_descr descriptor = GC_make_descriptor((GC_word[]){2}, 2);
  void *aligned = NULL;
  CHECK(GC_malloc(size) == NULL);
  CHECK(GC_malloc_atomic(size) == NULL);
  CHECK(GC_malloc_uncollectable(size) == NULL);
  CHECK(GC_malloc_atomic_uncollectable(size) == NULL);
  CHECK(GC_malloc_ignore_off_page(size) == NULL);
  CHECK(GC_malloc_atomic_ignore_off_page(size) == NULL);
  CHECK(GC_generic_malloc(size, GC_I_NORMAL) == NULL);
  CHECK(GC_malloc_many(size) == NULL);
  CHECK(GC_memalign(64, size) == NULL);
  CHECK_EQ(GC_posix_memalign(&aligned, 4096, size), ENOMEM);
  CHECK(GC_malloc_explicitly_typed(size, descriptor) == NULL);
  CHECK(GC_calloc_explicitly_typed(size, 16, descriptor) == NULL);
  CHECK(GC_gcj_malloc(size, vtable) == NULL);
  CHECK(GC_finalized_malloc(size, &closure) == NULL);
  CHECK(GC_debug_malloc(size, GC_EXTRAS) == NULL);
  CHECK(GC_debug_malloc_atomic(size, GC_EXTRAS) == NULL);
  CHECK(!GC_expand_hp(size));
}

CASE(impossible_sizes_give_null_and_harm_nothing) {
  init_quietly();
  GC_init_gcj_malloc(0, NULL);
  GC_init_finalized_malloc();
  struct group *group = hold_in(holders);
  for (size_t i = 0; i < COUNT_OF(impossible_sizes); i++)
    check_every_allocator_refuses(impossible_sizes[i]);
  CHECK_KEPT(group);
  CHECK_LT(GC_get_heap_size(), 64 * MIB);
  CHECK_LT(GC_get_total_bytes(), 64 * MIB);
}

CASE(array_size_that_overflows_gives_null) {
  init_quietly();
  GC_descr descriptor = GC_make_descriptor((GC_word[]){2}, 2);
  CHECK(GC_calloc_explicitly_typed((size_t)1 << 32, (size_t)1 << 32, descriptor) == NULL);
  CHECK(GC_calloc_explicitly_typed(((size_t)1 << 60) + 1, 16, descriptor) == NULL);
}

CASE(impossible_alignment_gives_null) {
  init_quietly();
  void *result = NULL;
  CHECK(GC_memalign((size_t)1 << 63, 8) == NULL);
  CHECK_EQ(GC_posix_memalign(&result, (size_t)1 << 62, 8), ENOMEM);
}

CASE(failed_realloc_leaves_the_object) {
  init_quietly();
  FOR_EACH_SIZE (size) {
    void *object = filled(GC_malloc(size), 0x11, size);
    CHECK(GC_realloc(object, impossible_sizes[size % COUNT_OF(impossible_sizes)]) == NULL);
    filled(GC_malloc(size), 0xee, size);
    CHECK(is_filled(object, 0x11, size));
  }
}

CASE(hook_is_told_the_size) {
  init_quietly();
  CHECK(GC_get_oom_fn()(10) == NULL);
  GC_set_oom_fn(refuse);
  CHECK(GC_get_oom_fn() == refuse);
  for (size_t i = 0; i < COUNT_OF(impossible_sizes); i++) {
    CHECK(GC_malloc(impossible_sizes[i]) == NULL);
    CHECK_EQ(hook_calls, i + 1);
    CHECK_EQ(hook_size, impossible_sizes[i]);
  }
}

static void *give_reserve(size_t size UNUSED) {
  return holders[0];
}

CASE(result_of_the_hook_is_returned) {
  init_quietly();
  holders[0] = GC_malloc(16);
  GC_set_oom_fn(give_reserve);
  CHECK_EQ(hide(GC_malloc(SIZE_MAX)), hide(holders[0]));
}

/* Spreads objects over the holders, so that a stray pointer retains little. Returns the bytes it
 * got. */
static NOINLINE size_t fill_heap(size_t size, size_t most) {
  size_t count = 0;
  for (void **object; count * size < most && (object = GC_malloc(size)) != NULL; count++) {
    *object = holders[count % GROUP_SIZE];
    holders[count % GROUP_SIZE] = object;
  }
  return count * size;
}

static NOINLINE void empty_heap(void) {
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    while (holders[i] != NULL) {
      void **object = holders[i];
      holders[i] = *object;
      *object = NULL;
    }
  }
}

static void fill_and_empty(size_t limit, size_t size) {
  size_t obtained = fill_heap(size, 2 * limit);
  CHECK_GT(obtained, limit * 0.6);
  CHECK_LE(obtained, limit);
  empty_heap();
  clear_stack();
}

CASE(heap_limit_can_be_filled_again_with_other_sizes, .not_under_stress = TOO_BIG) {
  GC_set_max_heap_size(64 * MIB);
  init_quietly();
  static const size_t sizes[] = {120, 1000, 30000, 1000000, 56};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    fill_and_empty(64 * MIB, sizes[i]);
    CHECK_LE(GC_get_heap_size(), 64 * MIB);
    collect();
  }
}

CASE(null_comes_only_after_a_full_collection, .tansu_only = "Boehm may give up without collecting",
     .not_under_stress = TOO_BIG) {
  GC_set_max_heap_size(32 * MIB);
  init_quietly();
  for (int round = 0; round < 3; round++)
    fill_and_empty(32 * MIB, 1000);
  CHECK_EQ(fill_heap(1000, 24 * MIB) / MIB, 24);
  make_garbage(100 * MIB, 1000);
}

CASE(small_heap_limit_is_usable, .not_under_stress = TOO_BIG) {
  GC_set_max_heap_size(MIB);
  init_quietly();
  fill_and_empty(MIB, 120);
  collect();
  make_garbage(8 * MIB, 120);
  CHECK_LE(GC_get_heap_size(), MIB);
}

CASE(heap_limit_can_be_raised_and_lifted) {
  init_quietly();
  GC_set_max_heap_size(16 * MIB);
  CHECK(GC_malloc_atomic(20 * MIB) == NULL);
  CHECK(!GC_expand_hp(20 * MIB));
  GC_set_max_heap_size(40 * MIB);
  CHECK((holders[0] = GC_malloc_atomic(20 * MIB)) != NULL);
  CHECK(GC_malloc_atomic(30 * MIB) == NULL);
  GC_set_max_heap_size(0);
  CHECK(GC_malloc_atomic(100 * MIB) != NULL);
}

CASE(every_small_allocator_reports_a_full_heap, .not_under_stress = TOO_BIG) {
  GC_set_max_heap_size(8 * MIB);
  init_quietly();
  GC_set_oom_fn(refuse);
  fill_heap(248, 16 * MIB);
  CHECK_EQ(hook_calls, 1);
  CHECK_GE(hook_size, 248);
  char *text = filled(calloc(1, MIB + 1), 'x', MIB);
  errno = 0;
  CHECK(GC_strdup(text) == NULL);
  CHECK_EQ(errno, ENOMEM);
  CHECK(GC_strndup(text, MIB) == NULL);
  GC_disable();
  for (size_t made = 0; GC_malloc_many(248) != NULL; made++)
    CHECK_LT(made, 8 * MIB / 248);
}

CASE(heap_limit_holds_while_collection_is_disabled) {
  GC_set_max_heap_size(16 * MIB);
  init_quietly();
  GC_disable();
  GC_word before = GC_get_gc_no();
  fill_and_empty(16 * MIB, 1000);
  CHECK_EQ(GC_get_gc_no(), before);
  GC_enable();
  collect();
  CHECK(GC_malloc(1000) != NULL);
}

/* The limit must be there from the start of the process, as it is under `ulimit -v`. */
static void restart_under_address_limit(const char *case_function) {
  struct rlimit limit;
  CHECK_EQ(getrlimit(RLIMIT_AS, &limit), 0);
  if (limit.rlim_cur == GIB)
    return;
  limit.rlim_cur = GIB;
  CHECK_EQ(setrlimit(RLIMIT_AS, &limit), 0);
  execl("/proc/self/exe", program_invocation_name, case_function + strlen("case_"), NULL);
  FAIL("execl: %s", strerror(errno));
}

CASE(address_limit_can_be_filled_and_recovered_from, .not_under_stress = TOO_BIG) {
  restart_under_address_limit(__func__);
  init_quietly();
  fill_and_empty(GIB, 4000000);
  collect();
  CHECK_GE(fill_heap(1000000, 100 * MIB), 100 * MIB);
  check_collector_works();
}

CASE(address_limit_leaves_malloc_what_the_heap_does_not_use, .not_under_stress = TOO_BIG) {
  restart_under_address_limit(__func__);
  init_quietly();
  CHECK_GE(fill_heap(1000, 50 * MIB), 50 * MIB);
  void *block = malloc(700 * MIB);
  CHECK(block != NULL);
  KEEP_ALIVE(block);
  check_collector_works();
  CHECK(GC_malloc_atomic(400 * MIB) == NULL);
  free(block);
  CHECK(GC_malloc_atomic(400 * MIB) != NULL);
}
