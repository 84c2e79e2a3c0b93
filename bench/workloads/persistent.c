/* A persistent AVL map with an undo history: every update copies a path, and versions share the
   rest. No object changes once it is made. Usage: persistent [KEYS [UPDATES]] */
#include "bench.h"

typedef struct map {
    const struct map *left, *right;
    uint32_t key, height;
    long value;
} map;

static uint32_t height(const map *m) { return m ? m->height : 0; }

/* A new node with the key and value of entry. */
static const map *join(const map *left, const map *entry, const map *right) {
    map *m = GC_MALLOC(sizeof *m);
    uint32_t taller = height(left) > height(right) ? height(left) : height(right);
    *m = (map){left, right, entry->key, taller + 1, entry->value};
    return m;
}

static const map *balance(const map *left, const map *entry, const map *right) {
    if (height(left) > height(right) + 1) {
        const map *inner = left->right;
        if (height(left->left) >= height(inner)) return join(left->left, left, join(inner, entry, right));
        return join(join(left->left, left, inner->left), inner, join(inner->right, entry, right));
    }
    if (height(right) > height(left) + 1) {
        const map *inner = right->left;
        if (height(right->right) >= height(inner)) return join(join(left, entry, inner), right, right->right);
        return join(join(left, entry, inner->left), inner, join(inner->right, right, right->right));
    }
    return join(left, entry, right);
}

static const map *with(const map *m, const map *entry) {
    if (!m) return join(NULL, entry, NULL);
    if (entry->key < m->key) return balance(with(m->left, entry), m, m->right);
    if (entry->key > m->key) return balance(m->left, m, with(m->right, entry));
    return join(m->left, entry, m->right);
}

static long lookup(const map *m, uint32_t key) {
    while (m && m->key != key) m = key < m->key ? m->left : m->right;
    return m ? m->value : 0;
}

int main(int argc, char **argv) {
    start_collector();
    enum { versions = 64, updates_per_version = 500 };
    long keys = argument(argc, argv, 1, 100000), updates = argument(argc, argv, 2, 1000000), sum = 0;
    const map **history = GC_MALLOC(versions * sizeof *history), *current = NULL;
    uint64_t random = 6;
    for (long step = 0; step < updates; step++) {
        current = with(current, &(map){.key = next_random(&random) % keys, .value = step});
        if (step % updates_per_version == 0) history[step / updates_per_version % versions] = current;
        if (step % 8 == 0) {
            const map *earlier = history[next_random(&random) % versions];
            sum += lookup(earlier, next_random(&random) % keys);
        }
    }
    printf("%ld\n", sum);
}
