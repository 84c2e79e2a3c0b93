/* One round of torture. main.c says how a round runs. */
#ifndef TORTURE_H
#define TORTURE_H

/* The plain pthread_create and dlopen are among the things under test. */
#define GC_NO_THREAD_REDIRECTS
#include <gc.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NOINLINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KEEP_ALIVE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { MAX_LANES = 6, MAX_FIBERS = 4 };

/* plan.c: what the seed decides. */

enum feature {
  THREADS,
  SELF_REGISTERED_THREADS,
  UNKNOWN_THREADS,
  REGISTERS,
  THREAD_LOCALS,
  KEYS,
  SIGNALS,
  SIGNAL_STACKS,
  FORKS,
  UNDECLARED_FIBERS,
  REGISTERED_FIBERS,
  ROOT_RANGE_FIBERS,
  FINALIZERS,
  LINKS,
  FREEING,
  LARGE_OBJECTS,
  INTERIOR_POINTERS,
  CLIENT_KINDS,
  LIBRARIES,
  UNLOADING,
  BALLAST,
  STEPS,
  ONE_MARKER,
  NO_TRACKING,
  MOVABLE_OBJECTS,
  RELEASING,
  WEAK_REFERENCES,
  INSTANCES,
  FEATURE_COUNT
};

/* The kind forced on automatic collections. */
enum cycles { UNFORCED, FULL, MINOR, CONCURRENT, CYCLES_COUNT };

extern const char *const cycles_names[CYCLES_COUNT];

struct plan {
  uint64_t seed;
  bool has[FEATURE_COUNT];
  enum cycles cycles;
  unsigned lanes;       /* workers that run at once; lane 0 is the main thread */
  unsigned shifts;      /* workers that follow one another in a lane */
  unsigned steps;       /* of one worker */
  unsigned event_odds;  /* one step in so many is an event rather than a mutation */
  const char *library;  /* the path of plugin.c's library */
};

extern struct plan plan;

void make_plan(int argc, char **argv);
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

#define REQUIRE(condition)                                       \
  do {                                                           \
    if (!(condition))                                            \
      fail("%s:%d: failed: %s", __FILE__, __LINE__, #condition); \
  } while (0)

/* Random numbers (SplitMix64). */

static inline uint64_t mix(uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

struct random {
  uint64_t state;
};

static inline uint64_t random_bits(struct random *random) {
  return mix(random->state++);
}

static inline size_t below(struct random *random, size_t limit) {
  return random_bits(random) % limit;
}

static inline bool one_in(struct random *random, size_t odds) {
  return below(random, odds) == 0;
}

/* What the checker remembers is disguised, or it would keep alive what it checks. */

typedef uintptr_t hidden_pointer;

static inline hidden_pointer hide(const void *pointer) {
  volatile hidden_pointer hidden = ~(uintptr_t)pointer;
  return hidden;
}

static inline void *reveal(hidden_pointer hidden) {
  volatile hidden_pointer copy = hidden;
  return (void *)~copy;
}

/* tree.c: immutable trees whose shape and contents follow from a stamp. */

void require_cleared(const void *object, size_t size);
void *allocate_cleared(size_t size);
void *build_tree(uint64_t stamp, size_t cells);
void check_tree(const void *tree, uint64_t stamp, size_t cells, const char *holder);

/* A parcel is a small tree that a single pointer, in the place under test, keeps alive. */
struct parcel {
  uint64_t stamp;
  size_t cells;
  void *link; /* cleared if the collector takes the tree for dead */
};

void pack(struct random *random, struct parcel *parcel, void *volatile *place);
void unpack(struct parcel *parcel, const void *tree, const char *holder);
void wipe_dead_stack(void);

/* attachment.c: buffers with one owner, which may therefore be freed and resized. */

enum attachment_kind { NO_ATTACHMENT, POINTER_FREE, SCANNED, UNCOLLECTABLE };

struct attachment {
  enum attachment_kind kind;
  hidden_pointer address;
  size_t words;
  uint64_t stamp;
};

void change_attachment(struct random *random, struct attachment *attachment, void **owner);
void check_attachment(const struct attachment *attachment);
void forget_attachment(struct attachment *attachment);

/* node.c: the objects of the graphs. */

enum { MAX_EDGES = 6 };

struct node {
  uint64_t stamp;
  uint32_t size;
  uint16_t edge_count;
  uint16_t finalized;
  void *attachment;
  hidden_pointer weak;
  char *edges[]; /* then words that follow from the stamp */
};

void prepare_node_kinds(void);
struct node *new_node(struct random *random, void **batch);
void check_node_contents(const struct node *node, const char *holder);
void check_resurrected_node(void);

/* graph.c: mutable graphs, each with a shadow outside the heap. */

struct graph;
struct graph *new_graph(void);
void mutate(struct graph *graph, struct random *random);
void audit(struct graph *graph);

/* worker.c: what a thread does. A worker lies on its thread's own stack. */

struct worker {
  unsigned lane;
  struct random random;
  struct graph *graph;
  struct herd *herd;
  struct fiber *fibers[MAX_FIBERS];
};

void prepare_workers(void);
void work(unsigned lane, uint64_t seed);
void mutate_a_while(struct worker *worker);

/* cycles.c. Collecting returns once a collection has ended, and takes a worker or NULL. */

void prepare_cycles(void);
void collect(struct worker *worker);
void provoke_collection(struct worker *worker);
void check_kinds_of_cycles(void);

/* shelves.c: old objects that hold young ones. */

void build_shelves(void);
void shelve_new_parcel(struct worker *worker);
void move_shelved_parcel(struct worker *worker);
void check_shelves(void);

/* herd.c: movable objects. */

struct herd;
void prepare_herds(void);
void tend_herd(struct worker *worker);
void compact_herd(struct worker *worker);
void end_herd(struct worker *worker);
void report_moves(void);

/* threads.c */

void run_lanes(void);
void await_collection(struct worker *worker);

/* The events. Each leaves a parcel in one kind of place while a collection runs. */

void hold_in_register(struct worker *worker);
void hold_in_thread_local(struct worker *worker);
void hold_in_key(struct worker *worker);
void hold_in_root_range(struct worker *worker);
void hold_on_shelves(struct worker *worker);
void hold_while_blocking(struct worker *worker);
void hold_in_library(struct worker *worker);
void hold_in_signal_handler(struct worker *worker);
void switch_to_a_fiber(struct worker *worker);

void prepare_keys(void);
void prepare_signals(void);
void start_signals(struct worker *worker);
void stop_signals(void);
void end_fibers(struct worker *worker);

/* ballast.c: enough live data for marking to go parallel. */

void build_ballast(void);
void renew_some_ballast(struct random *random);
void check_ballast(void);

#endif
