/* The allocation functions, against what glibc documents. The same cases run on glibc. */
#include "blocks.h"

#pragma GCC diagnostic ignored "-Wuse-after-free"

/* Volatile, or the compiler would refuse the calls. */
static volatile size_t impossible_sizes[] = {SIZE_MAX, SIZE_MAX - 15, SIZE_MAX - PAGE, (size_t)PTRDIFF_MAX + 1, PTRDIFF_MAX, (size_t)1 << 47};

#define CHECK_FAILS(call, code) \
  do {                          \
    errno = 0;                  \
    CHECK_EQ(call, NULL);       \
    CHECK_EQ(errno, code);      \
  } while (0)

static size_t next_size(size_t size) {
  return size + 1 + size / 16;
}

/* Uses every byte that the block is said to have. */
static void *check_block(void *block, size_t size, size_t alignment) {
  CHECK(block != NULL);
  CHECK_EQ((uintptr_t)block % alignment, 0);
  CHECK_GE(malloc_usable_size(block), size);
  return memset(block, (unsigned char)size, malloc_usable_size(block));
}

CASE(blocks_are_aligned_and_apart) {
  for (size_t size = 0; size < 2 * MIB; size = next_size(size)) {
    void *blocks[4];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
      blocks[i] = check_block(malloc(size), size, 16);
      memset(blocks[i], i, malloc_usable_size(blocks[i]));
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
      check_filled(blocks[i], malloc_usable_size(blocks[i]), i);
      free(blocks[i]);
    }
  }
}

CASE(zero_sizes_give_distinct_blocks) {
  void *blocks[] = {malloc(0), malloc(0), calloc(0, 8), calloc(8, 0), realloc(NULL, 0), reallocarray(NULL, 0, 0),
                    memalign(64, 0), aligned_alloc(PAGE, 0), valloc(0), pvalloc(0)};
  for (size_t i = 0; i < COUNT_OF(blocks); i++) {
    CHECK(blocks[i] != NULL);
    for (size_t j = 0; j < i; j++)
      CHECK_NE(blocks[i], blocks[j]);
  }
  for (size_t i = 0; i < COUNT_OF(blocks); i++)
    free(blocks[i]);
}

CASE(null_is_accepted) {
  free(NULL);
  CHECK_EQ(malloc_usable_size(NULL), 0);
  free(check_block(realloc(NULL, 100), 100, 16));
}

CASE(calloc_clears_used_memory) {
  for (size_t size = 1; size < 4 * MIB; size = next_size(size)) {
    free(filled(size, 0xff));
    void *block = calloc(size, 1);
    check_filled(block, size, 0);
    free(memset(block, 0xff, size));
  }
}

CASE(calloc_leaves_fresh_pages_untouched) {
  char *block = calloc(GIB, 1);
  CHECK(block != NULL && block[GIB / 2] == 0);
  free(block);
  CHECK_LT(peak_resident_bytes(), 64 * MIB);
}

CASE(impossible_sizes_fail) {
  char *block = filled(100, KEPT_BYTE);
  for (size_t i = 0; i < COUNT_OF(impossible_sizes); i++) {
    size_t size = impossible_sizes[i];
    CHECK_FAILS(malloc(size), ENOMEM);
    CHECK_FAILS(calloc(1, size), ENOMEM);
    CHECK_FAILS(realloc(block, size), ENOMEM);
    CHECK_FAILS(memalign(PAGE, size), ENOMEM);
    CHECK_FAILS(aligned_alloc(MIB, size), ENOMEM);
    CHECK_FAILS(valloc(size), ENOMEM);
    CHECK_FAILS(pvalloc(size), ENOMEM);
    void *result = block;
    CHECK_EQ(posix_memalign(&result, 64, size), ENOMEM);
    CHECK_EQ(result, block);
  }
  check_filled(block, 100, KEPT_BYTE);
  free(block);
}

CASE(products_that_overflow_fail) {
  volatile size_t half = (size_t)1 << 32;
  char *block = filled(100, KEPT_BYTE);
  CHECK_FAILS(calloc(half, half), ENOMEM);
  CHECK_FAILS(calloc(half * (half / 16) + 1, 16), ENOMEM);
  CHECK_FAILS(reallocarray(block, half, half), ENOMEM);
  block = reallocarray(block, 50, 40);
  check_filled(block, 100, KEPT_BYTE);
  free(check_block(block, 2000, 16));
}

CASE(errno_is_kept) {
  for (size_t size = 1; size < 64 * MIB; size += size / 2 + 1) {
    errno = EDOM;
    void *block = realloc(malloc(size), 2 * size);
    CHECK_EQ(errno, EDOM);
    free(block);
    CHECK_EQ(errno, EDOM);
  }
}

CASE(errno_is_kept_by_collections, .tansu_only = "collects") {
  errno = EDOM;
  await_collection();
  CHECK_EQ(errno, EDOM);
}

CASE(realloc_keeps_contents) {
  size_t size = 1;
  char *block = filled(size, KEPT_BYTE);
  for (; size < 4 * MIB; size = next_size(size)) {
    size_t usable = malloc_usable_size(block);
    memset(block, KEPT_BYTE, usable);
    block = realloc(block, next_size(size));
    check_filled(block, usable < next_size(size) ? usable : next_size(size), KEPT_BYTE);
  }
  for (memset(block, KEPT_BYTE, size); size > 0; size /= 3) {
    block = realloc(block, size);
    check_filled(block, size, KEPT_BYTE);
  }
  CHECK_LT(malloc_usable_size(block), 2 * PAGE);
  CHECK_EQ(realloc(block, 0), NULL);
}

CASE(every_alignment_is_honoured) {
  for (size_t alignment = sizeof(void *); alignment <= 8 * MIB; alignment *= 2) {
    size_t sizes[] = {1, 100, alignment, alignment + 1, 3 * alignment};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
      void *blocks[] = {NULL, memalign(alignment, sizes[i]), aligned_alloc(alignment, sizes[i])};
      CHECK_EQ(posix_memalign(&blocks[0], alignment, sizes[i]), 0);
      for (size_t j = 0; j < COUNT_OF(blocks); j++)
        check_block(blocks[j], sizes[i], alignment);
      blocks[0] = realloc(blocks[0], sizes[i] + 5000);
      for (size_t j = 0; j < COUNT_OF(blocks); j++) {
        check_filled(blocks[j], sizes[i], (unsigned char)sizes[i]);
        free(blocks[j]);
      }
    }
  }
}

CASE(page_aligned_calls) {
  free(check_block(valloc(1), 1, PAGE));
  free(check_block(pvalloc(1), PAGE, PAGE));
  free(check_block(pvalloc(PAGE + 1), 2 * PAGE, PAGE));
}

CASE(odd_alignments) {
  size_t refused[] = {0, 1, 4, 24, 1000, SIZE_MAX};
  for (size_t i = 0; i < COUNT_OF(refused); i++) {
    void *result = refused;
    CHECK_EQ(posix_memalign(&result, refused[i], 8), EINVAL);
    CHECK_EQ(result, refused);
  }
  free(check_block(memalign(0, 8), 8, 16));
  free(check_block(memalign(1, 8), 8, 16));
  free(check_block(memalign(1000, 8), 8, 1024));
  CHECK_FAILS(memalign(SIZE_MAX, 8), EINVAL);
  CHECK_FAILS(memalign((size_t)1 << 62, 8), ENOMEM);
}

CASE(blocks_from_libc_can_be_resized_and_freed) {
  char *texts[] = {strdup("text"), realpath(".", NULL), getcwd(NULL, 0), read_file("/proc/self/status")};
  for (size_t i = 0; i < COUNT_OF(texts); i++)
    free(check_block(realloc(texts[i], strlen(texts[i]) + 100), 100, 16));
}

CASE(tuning_calls_are_harmless) {
  char *block = filled(100, KEPT_BYTE);
  CHECK_EQ(mallopt(M_MMAP_THRESHOLD, MIB), 1);
  struct mallinfo2 info = mallinfo2();
  CHECK_LE(info.uordblks, info.arena);
  CHECK_EQ(malloc_info(0, fopen("/dev/null", "w")), 0);
  CHECK_LE((unsigned)malloc_trim(0), 1);
  check_filled(block, 100, KEPT_BYTE);
}

/* Fills the address space with a list, frees it, and returns how many bytes it had. */
static size_t exhaust(size_t size) {
  void **list = NULL;
  size_t total = 0;
  errno = 0;
  for (void **block; (block = malloc(size)) != NULL; list = block, total += size)
    *block = list;
  CHECK_EQ(errno, ENOMEM);
  for (void **next; list != NULL; list = next) {
    next = *list;
    free(list);
  }
  return total;
}

static void limit_address_space(size_t room) {
  size_t limit = status_field("VmSize:") * KIB + room;
  CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
}

CASE(recovers_from_the_address_space_limit) {
  limit_address_space(64 * MIB);
  CHECK_GT(exhaust(MIB), 40 * MIB);
  CHECK_GT(exhaust(500), 40 * MIB);
  CHECK_GT(exhaust(100 * KIB), 40 * MIB);
}

CASE(leaks_never_reach_the_address_space_limit, .tansu_only = "collects", .not_under_stress = "is slow") {
  limit_address_space(16 * MIB);
  for (size_t i = 0; i < 100000; i++)
    filled(2000, LEAKED_BYTE);
}

/* glibc aborts on each of these, with a message. Going on would hand one block to two owners. */
static size_t misused_size;

static void free_twice(void) {
  void *block = malloc(misused_size), *other = malloc(misused_size);
  KEEP_ALIVE(malloc(misused_size));
  free(block);
  free(other);
  free(block);
}

static void free_interior(void) {
  char *volatile inside = filled(misused_size, 0) + 16;
  free(inside);
}

static void free_local(void) {
  _Alignas(16) char local[64] = {0};
  char *volatile inside = local + 32;
  free(inside);
}

static void resize_local(void) {
  _Alignas(16) char local[64] = {0};
  char *volatile inside = local + 32;
  KEEP_ALIVE(realloc(inside, misused_size));
}

static void check_caught(void (*misuse)(void), const char *call) {
  for (size_t i = 0; i < COUNT_OF(block_sizes); i++) {
    misused_size = block_sizes[i];
    CHECK_CONTAINS(CHECK_ABORTS(run_in_child(misuse)).err, call);
  }
}

CASE(double_free_aborts) {
  check_caught(free_twice, "free");
}

static void *freed_elsewhere;

static void free_and_pause(void) {
  free(malloc(misused_size));
  free(freed_elsewhere);
  pause_thread();
}

static void free_after_another_thread(void) {
  freed_elsewhere = malloc(misused_size);
  start_thread(free_and_pause);
  wait_for(&paused);
  free(freed_elsewhere);
}

static void free_after_many_others(void) {
  static void *blocks[4000];
  for (size_t i = 0; i < COUNT_OF(blocks); i++)
    blocks[i] = malloc(misused_size);
  for (size_t i = 0; i < COUNT_OF(blocks); i += 2)
    free(blocks[i]);
  free(blocks[100]);
}

CASE(distant_double_free_aborts, .tansu_only = "glibc misses some") {
  check_caught(free_after_another_thread, "free");
  check_caught(free_after_many_others, "free");
}

/* What marks a freed block also passes through registers, and so reaches padding and uninitialised fields. */
CASE(a_block_that_only_looks_freed_can_be_freed) {
  for (size_t i = 0; i < 1000; i++) {
    volatile uintptr_t *freed = malloc(32), *block = calloc(1, size_in_batch(i));
    free((void *)freed);
    block[1] = freed[1];
    free((void *)block);
  }
}

CASE(free_inside_a_block_aborts) {
  check_caught(free_interior, "free");
}

CASE(free_outside_the_heap_aborts) {
  check_caught(free_local, "free");
  check_caught(resize_local, "realloc");
}
