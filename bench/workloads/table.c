/* A chained hash table of strings whose values keep being replaced: mixed sizes, mixed ages.
   Usage: table [KEYS [STEPS]] */
#include "bench.h"

typedef struct entry { struct entry *next; char **words; uint32_t key, length; } entry;

int main(int argc, char **argv) {
    start_collector();
    long keys = argument(argc, argv, 1, 100000), steps = argument(argc, argv, 2, 3000000), sum = 0;
    long buckets = keys / 2;
    entry **table = GC_MALLOC(buckets * sizeof *table);
    uint64_t random = 1;
    for (long step = 0; step < steps; step++) {
        uint32_t length = 1 + next_random(&random) % 12;
        char **words = GC_MALLOC(length * sizeof *words);
        for (uint32_t i = 0; i < length; i++) {
            size_t size = 4 + next_random(&random) % (i == 7 ? 300 : 40);
            words[i] = GC_MALLOC_ATOMIC(size);
            words[i][0] = size % 100;
            words[i][size - 1] = 0;
        }
        if (step % 8) continue;
        uint32_t key = next_random(&random) % keys;
        entry **head = &table[key % buckets], *e = *head;
        while (e && e->key != key) e = e->next;
        if (e) {
            sum += e->words[e->length - 1][0];
        } else {
            e = GC_MALLOC(sizeof *e);
            e->next = *head;
            e->key = key;
            *head = e;
        }
        e->words = words;
        e->length = length;
    }
    printf("%ld\n", sum);
}
