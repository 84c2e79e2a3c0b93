/* Pointers that only a register or the red zone holds. */
#include "torture.h"

enum need { NOTHING, OTHER_THREAD, AVX2, AVX512 };

/* holders_amd64.S makes the table, and ends it with an entry of zeroes. */
extern const struct holder {
  const char *name;
  void *(*hold)(void *volatile *place);
  uint64_t need;
} holders[];

static bool can_run(const struct holder *holder) {
  switch (holder->need) {
  case NOTHING:
    return true;
  case AVX2:
    return plan.has[THREADS] && __builtin_cpu_supports("avx2");
  case AVX512:
    return plan.has[THREADS] && __builtin_cpu_supports("avx512f");
  default:
    return plan.has[THREADS];
  }
}

static const struct holder *choose_holder(struct random *random) {
  const struct holder *chosen = NULL;
  size_t seen = 0;
  for (const struct holder *holder = holders; holder->name != NULL; holder++) {
    if (can_run(holder) && one_in(random, ++seen))
      chosen = holder;
  }
  return chosen;
}

void hold_in_register(struct worker *worker) {
  const struct holder *holder = choose_holder(&worker->random);
  struct parcel parcel;
  void *volatile tree;
  pack(&worker->random, &parcel, &tree);
  tree = holder->hold(&tree);
  mutate_a_while(worker);
  unpack(&parcel, tree, holder->name);
}
