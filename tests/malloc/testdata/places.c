/* Blocks whose only pointer is in an awkward place or form. */
#include "blocks.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <time.h>

static struct place {
  const char *name;
  keeper *keep;
  struct batch batch;
} places[64];
static size_t place_count;

/* Defines a keeper, gives it a case of its own, and lists it for the endless leak. */
#define PLACE(id)                                            \
  static keeper id;                                          \
  CASE(id) { check_keeps(id); }                              \
  __attribute__((constructor)) static void list_##id(void) { \
    places[place_count++] = (struct place){#id, id};         \
  }                                                          \
  static void id(UNUSED size_t index, char *block)

/* A place that is an array of pointers, which an expression makes on first use. */
#define SLOTS(id, memory)          \
  PLACE(id) {                      \
    static char *volatile *slots;  \
    if (index == 0)                \
      slots = (void *)(memory);    \
    slots[index] = block;          \
  }

/* A place that is static data, where the pointer has another form. */
#define FORM(id, word)                       \
  PLACE(id) {                                \
    static volatile uintptr_t words[BATCH];  \
    words[index] = (uintptr_t)(word);        \
    (void)words;                             \
  }

static void *map_page(int flags, int file) {
  CHECK(flags & MAP_ANONYMOUS || ftruncate(file, PAGE) == 0);
  void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags, file, 0);
  CHECK(page != MAP_FAILED);
  return page;
}

static int open_posix_shared_memory(void) {
  char name[32];
  sprintf(name, "/tansu-test-%d", getpid());
  int file = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
  shm_unlink(name);
  return file;
}

static void *attach_system_v_memory(void) {
  int segment = shmget(IPC_PRIVATE, PAGE, 0600);
  void *memory = shmat(segment, NULL, 0);
  CHECK_EQ(shmctl(segment, IPC_RMID, NULL), 0);
  return memory;
}

static char *data[BATCH] = {""}, *bss[BATCH];
static __thread char *thread_locals[BATCH];

SLOTS(in_data, data)
SLOTS(in_bss, bss)
SLOTS(in_thread_local_variable, thread_locals)
SLOTS(in_small_block, malloc(BATCH * sizeof(char *)))
SLOTS(at_end_of_large_block, (char **)calloc(MIB, sizeof(char *)) + MIB - BATCH)
SLOTS(in_aligned_block, aligned_alloc(64 * KIB, 64 * KIB))
SLOTS(in_private_mapping, map_memory(PAGE))
SLOTS(deep_in_untouched_mapping, (char *)map_memory(GIB) + GIB / 2)
SLOTS(in_private_file_mapping, map_page(MAP_PRIVATE, open("file", O_RDWR | O_CREAT, 0600)))
SLOTS(in_write_only_mapping, mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
SLOTS(in_program_break, sbrk(PAGE))
SLOTS(in_shared_anonymous_mapping, map_page(MAP_SHARED | MAP_ANONYMOUS, -1))
SLOTS(in_memfd, map_page(MAP_SHARED, new_scratch_file()))
SLOTS(in_posix_shared_memory, map_page(MAP_SHARED, open_posix_shared_memory()))
SLOTS(in_system_v_shared_memory, attach_system_v_memory())

FORM(tagged_in_top_bits, (uintptr_t)block | (index * 1021 + 1) << 48)
FORM(boxed_in_a_nan, (uintptr_t)block | 0xfffcull << 48)
FORM(tagged_in_low_bits, (uintptr_t)block | (index % 15 + 1))
FORM(shifted_above_a_counter, (uintptr_t)block << 16 | index)
FORM(interior, block + size_in_batch(index) * index / BATCH)
FORM(just_past_the_end, block + size_in_batch(index))

PLACE(in_read_only_mapping) {
  static char **slots;
  slots = slots ?: map_memory(PAGE);
  slots[index] = block;
  if (index == BATCH - 1)
    CHECK_EQ(mprotect(slots, PAGE, PROT_READ), 0);
}

/* The page keeps its contents, but leaves this process's page table. */
PLACE(in_shared_page_that_is_not_mapped_in) {
  static char **slots;
  slots = slots ?: map_page(MAP_SHARED | MAP_ANONYMOUS, -1);
  slots[index] = block;
  CHECK_EQ(madvise(slots, PAGE, MADV_DONTNEED), 0);
}

PLACE(in_block_that_realloc_moves) {
  static char *volatile *slots;
  slots = realloc((void *)slots, (index + 1) * KIB);
  slots[index] = block;
}

PLACE(in_thread_specific_data) {
  pthread_key_t key;
  CHECK_EQ(pthread_key_create(&key, NULL), 0);
  CHECK_EQ(pthread_setspecific(key, block), 0);
}

static void ignore_exit(UNUSED int status, UNUSED void *argument) {}

PLACE(in_exit_handler) {
  CHECK_EQ(on_exit(ignore_exit, block), 0);
}

struct __attribute__((packed)) record {
  char tag;
  char *volatile block;
};

PLACE(packed_in_data) {
  static struct record records[BATCH];
  records[index] = (struct record){-1, block};
  KEEP_ALIVE(records);
}

PLACE(packed_in_a_block) {
  static struct record *volatile records;
  records = records ?: malloc(BATCH * sizeof *records);
  records[index] = (struct record){-1, block};
}

/* Scanning works by pages and in pieces, and must not lose a pointer that lies across a seam. */
static void store_across_seam(char *memory, size_t stride, size_t index, char *block) {
  memcpy(memory + (index + 1) * stride - 1 - index % 5, &block, 6);
}

PLACE(packed_across_pages_of_a_mapping) {
  static char *memory;
  memory = memory ?: map_memory((BATCH + 1) * 64 * KIB);
  store_across_seam(memory, 64 * KIB, index, block);
}

PLACE(packed_across_pages_of_a_block) {
  static char *memory;
  memory = memory ?: valloc((BATCH + 1) * PAGE);
  store_across_seam(memory, PAGE, index, block);
}

PLACE(in_last_usable_bytes_of_a_block) {
  static char *volatile holders[BATCH];
  holders[index] = malloc(8 + index * index * 11);
  memcpy(holders[index] + malloc_usable_size(holders[index]) - 6, &block, 6);
}

static void give_to_epoll(int *poller, int operation, uint64_t word) {
  *poller = *poller ?: epoll_create1(0);
  int source = eventfd(0, 0);
  if (operation == EPOLL_CTL_MOD)
    CHECK_EQ(epoll_ctl(*poller, EPOLL_CTL_ADD, source, &(struct epoll_event){EPOLLIN}), 0);
  CHECK_EQ(epoll_ctl(*poller, operation, source, &(struct epoll_event){EPOLLIN, {.u64 = word}}), 0);
}

PLACE(in_epoll_data) {
  static int poller;
  give_to_epoll(&poller, EPOLL_CTL_ADD, (uintptr_t)block);
}

PLACE(tagged_in_modified_epoll_data) {
  static int poller;
  give_to_epoll(&poller, EPOLL_CTL_MOD, (uintptr_t)block | 0x8001ull << 48 | 1);
}

PLACE(in_timer) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1, .sigev_value.sival_ptr = block};
  CHECK_EQ(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
}

CASE(in_write_only_mapping_beside_a_thread) {
  start_thread(pause_thread);
  check_keeps(in_write_only_mapping);
}

static struct batch batch_of_thread;

static void poll_with_own_descriptors(void) {
  if (unshare(CLONE_FILES) != 0)
    skip_for("unshare is not permitted");
  batch_of_thread = place_blocks(in_epoll_data);
  pause_thread();
}

CASE(in_epoll_data_of_a_thread_with_its_own_descriptors) {
  start_thread(poll_with_own_descriptors);
  wait_for(&paused);
  check_survival(&batch_of_thread);
}

/* Such a process may not read its own pagemap. Reading the untouched pages instead would take a table for each 2 MB. */
CASE(after_dropping_privileges) {
  CHECK_EQ(getuid() == 0 ? setuid(65534) : prctl(PR_SET_DUMPABLE, 0), 0);
  check_keeps(deep_in_untouched_mapping);
  check_keeps(in_epoll_data);
  CHECK_LT(status_field("VmPTE:") * KIB, MIB);
}

CASE(on_the_stack) {
  hold_and_collect();
}

/* The control: the same steps do lose a block whose pointer is only disguised. */
CASE(disguised_blocks_are_reused) {
  struct batch batch = place_blocks(keep_nowhere);
  leak_until_reused(batch.kept, MOST);
}

/* Leaks 1 MiB in each of three shapes: small blocks, large ones, and a ring linked both ways. */
static NOINLINE void leak_three_mebibytes(size_t round) {
  for (size_t left = MIB, size = 16; left >= size; left -= size, size = 16 + left / 16 % 31 * 16)
    filled(size, LEAKED_BYTE);
  for (size_t count = 1 + round % 16, i = 0; i < count; i++)
    filled(MIB / count, LEAKED_BYTE);

  struct link { struct link *next, *previous; char payload[240]; } *first = NULL, *last = NULL;
  for (size_t i = 0; i < MIB / sizeof *first; i++) {
    struct link *link = (struct link *)filled(sizeof *link, LEAKED_BYTE);
    *(last ? &last->next : &first) = link;
    link->previous = last;
    last = link;
  }
  last->next = first;
  first->previous = last;
}

CASE(small_leaks_with_wide_alignments, .not_under_stress = "is slow") {
  for (size_t i = 0; i < 5000; i++)
    memset(memalign(64 * KIB << i % 5, 100), LEAKED_BYTE, 100);
  CHECK_LT(peak_resident_bytes(), 64 * 1000 * 1000);
}

CASE(all_survive_an_endless_leak, .not_under_stress = "leaks gigabytes") {
  for (size_t i = 0; i < place_count; i++)
    places[i].batch = place_blocks(places[i].keep);
  for (size_t round = 0; round * 3 * MIB < atol(getenv("LEAK_GIB")) * GIB; round++)
    leak_three_mebibytes(round);
  for (size_t i = 0; i < place_count; i++) {
    puts(places[i].name);
    check_intact(&places[i].batch);
  }
  printf("peak: %zu MiB\n", peak_resident_bytes() / MIB);
  CHECK_LT(peak_resident_bytes(), 64 * 1000 * 1000);
}
