/* A large search tree whose entries keep being replaced at random. Each outlives many minor
   collections and then dies, so only collecting the whole heap helps. Prints the slowest steps
   on stderr. Usage: index [LIVE_MB [STEPS]] */
#include "../workloads/bench.h"

/* An entry and its fields take 1 KB of heap. */
enum { FIELDS = 31, ENTRIES_PER_MB = 1024, REPLACED_PER_STEP = 16 };

typedef struct field { struct field *next; long value, version; } field;
typedef struct entry { struct entry *left, *right; field *fields; int key; } entry;

static entry *root;

static entry *new_entry(int key, long version, entry *left, entry *right) {
    entry *e = GC_MALLOC(sizeof *e);
    *e = (entry){left, right, NULL, key};
    for (int i = 0; i < FIELDS; i++) {
        field *f = GC_MALLOC(sizeof *f);
        *f = (field){e->fields, key + i, version};
        e->fields = f;
    }
    return e;
}

static entry *build(int low, int high) {
    if (low == high) return NULL;
    int middle = low + (high - low) / 2;
    entry *left = build(low, middle), *right = build(middle + 1, high);
    return new_entry(middle, 0, left, right);
}

/* Returns a checksum of the entry that was there. */
static long replace(int key, long version) {
    entry **link = &root;
    while ((*link)->key != key) link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    entry *old = *link;
    *link = new_entry(key, version, old->left, old->right);
    long sum = 0;
    for (field *f = old->fields; f; f = f->next) sum += f->value + f->version;
    return sum;
}

int main(int argc, char **argv) {
    start_collector();
    long entries = argument(argc, argv, 1, 1024) * ENTRIES_PER_MB, steps = argument(argc, argv, 2, 200000), sum = 0;
    float *took = malloc(steps * sizeof *took);
    uint64_t random = 5;
    root = build(0, entries);
    for (long i = 0; i < steps; i++) {
        double start = now_ms();
        for (int j = 0; j < REPLACED_PER_STEP; j++) sum += replace(next_random(&random) % entries, i);
        took[i] = now_ms() - start;
    }
    report_stalls(took, steps);
    printf("%ld\n", sum);
}
