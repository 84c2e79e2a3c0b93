/* Groups of watched objects, which tell whether the collector kept or freed them.
 *
 * A conservative collector may keep any one object, so a verdict is always about
 * a group: all of it was kept, or nearly all of it was freed. */
#ifndef WITNESS_H
#define WITNESS_H

enum { GROUP_SIZE = 100, NEARLY_ALL = 90, GROUP_CAPACITY = 4096, WITNESS_SIZE = 56 };

/* It lies in malloc's memory and hides its pointers, so it keeps nothing alive. */
struct group {
  atomic_size_t count;
  hidden_pointer links[GROUP_CAPACITY]; /* long links: zero once the object is freed */
  bool has_pattern[GROUP_CAPACITY];
};

static UNUSED struct group *new_group(void) {
  struct group *group = calloc(1, sizeof *group);
  CHECK(group != NULL);
  return group;
}

static UNUSED size_t add_member(struct group *group, void *object) {
  CHECK(object != NULL);
  size_t index = group->count++;
  CHECK_LT(index, GROUP_CAPACITY);
  group->links[index] = hide(object);
  CHECK_EQ(GC_register_long_link((void **)&group->links[index], GC_base(object)), GC_SUCCESS);
  return index;
}

/* Adds any object to a group, and returns it. */
static UNUSED void *watch(struct group *group, void *object) {
  add_member(group, object);
  return object;
}

#define WITNESS_BYTE 0xa7

/* Returns a new member whose contents are checked as well. */
static NOINLINE UNUSED void *new_witness(struct group *group) {
  void *witness = filled(GC_malloc(WITNESS_SIZE), WITNESS_BYTE, WITNESS_SIZE);
  group->has_pattern[add_member(group, witness)] = true;
  return witness;
}

static UNUSED bool is_witness(const void *object) {
  return is_filled(object, WITNESS_BYTE, WITNESS_SIZE);
}

/* Fills GROUP_SIZE slots with the only pointers to a new group, each displaced by offset. */
static NOINLINE UNUSED struct group *hold_displaced(void *slots, size_t offset) {
  struct group *group = new_group();
  for (size_t i = 0; i < GROUP_SIZE; i++)
    ((void **)slots)[i] = (char *)new_witness(group) + offset;
  KEEP_ALIVE(slots);
  return group;
}

static UNUSED struct group *hold_in(void *slots) {
  return hold_displaced(slots, 0);
}

/* A static root for a group's worth of objects. */
static void *holders[GROUP_SIZE];

#define FILL_HOLDERS(allocation)                           \
  do {                                                     \
    for (size_t holder = 0; holder < GROUP_SIZE; holder++) \
      CHECK((holders[holder] = (allocation)) != NULL);     \
    KEEP_ALIVE(holders);                                   \
  } while (0)

static UNUSED void drop_holders(void) {
  filled(holders, 0, sizeof holders);
}

static NOINLINE UNUSED struct group *watch_holders(void) {
  struct group *group = new_group();
  for (size_t i = 0; i < GROUP_SIZE; i++)
    watch(group, holders[i]);
  return group;
}

/* Stores the only pointer to a new witness in one word of each of the holders. */
static NOINLINE UNUSED struct group *hold_in_word(size_t word) {
  struct group *group = new_group();
  for (size_t i = 0; i < GROUP_SIZE; i++)
    ((void **)holders[i])[word] = new_witness(group);
  return group;
}

static NOINLINE UNUSED struct group *new_garbage_group(void) {
  struct group *group = new_group();
  for (size_t i = 0; i < GROUP_SIZE; i++)
    new_witness(group);
  return group;
}

static NOINLINE UNUSED size_t count_survivors(const struct group *group) {
  size_t survivors = 0;
  for (size_t i = 0; i < group->count; i++) {
    if (group->links[i] == 0)
      continue;
    if (group->has_pattern[i] && !is_witness(reveal(group->links[i])))
      FAIL("witness %zu was overwritten, though its link was not cleared", i);
    survivors++;
  }
  return survivors;
}

/* Collects twice, and in between reuses the slots that were freed. */
static UNUSED size_t survivors_of_collection(const struct group *group) {
  CHECK_GT(group->count, 0);
  collect();
  make_garbage(32 * KIB, WITNESS_SIZE);
  collect();
  return count_survivors(group);
}

#define CHECK_SURVIVORS(members, least_percent, most_percent)                                      \
  do {                                                                                             \
    const struct group *judged = (members);                                                        \
    long survivors = (long)survivors_of_collection(judged);                                        \
    long total = (long)judged->count;                                                              \
    if (100 * survivors < (least_percent)*total || 100 * survivors > (most_percent)*total)         \
      FAIL("%s: %ld of %ld survived, not %d%% to %d%%", #members, survivors, total, least_percent, \
           most_percent);                                                                          \
  } while (0)

#define CHECK_KEPT(members) CHECK_SURVIVORS(members, 100, 100)
#define CHECK_FREED(members) CHECK_SURVIVORS(members, 0, 100 - NEARLY_ALL)

/* A finalizer that counts its calls. */
static atomic_int finalized;

static UNUSED void count_finalized(void *object UNUSED, void *data UNUSED) {
  finalized++;
}

static NOINLINE UNUSED void drop_finalizable(GC_finalization_proc finalizer) {
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    void *object = filled(GC_malloc(WITNESS_SIZE), WITNESS_BYTE, WITNESS_SIZE);
    GC_register_finalizer(object, finalizer, NULL, NULL, NULL);
  }
}

static UNUSED void collect_and_finalize(void) {
  collect();
  GC_invoke_finalizers();
}

#endif
