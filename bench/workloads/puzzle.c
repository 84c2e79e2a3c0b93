/* Best-first search of the fifteen puzzle. Nearly all that a search makes stays alive, in a pairing
   heap and a table that doubles, until it all dies at once. Usage: puzzle [PUZZLES [POSITIONS]] */
#include "bench.h"

typedef struct position {
    struct position *parent, *same_hash, *child, *sibling;
    uint8_t tiles[16], blank, moves, distance;
} position;

typedef struct { position **buckets; long size, count; } table;

static int cost(const position *p) { return p->moves + p->distance; }

static position *meld(position *a, position *b) {
    if (!a || !b) return a ? a : b;
    if (cost(b) <= cost(a)) {
        position *first = a;
        a = b;
        b = first;
    }
    b->sibling = a->child;
    a->child = b;
    return a;
}

/* The heap without its top. */
static position *pop(position *top) {
    position *pairs = NULL, *heap = NULL, *next;
    for (position *a = top->child; a; a = next) {
        next = a->sibling ? a->sibling->sibling : NULL;
        a = meld(a, a->sibling);
        a->sibling = pairs;
        pairs = a;
    }
    for (; pairs; pairs = next) {
        next = pairs->sibling;
        pairs->sibling = NULL;
        heap = meld(heap, pairs);
    }
    top->child = NULL;
    return heap;
}

static position **bucket(const table *t, const position *p) {
    uint64_t halves[2];
    memcpy(halves, p->tiles, sizeof halves);
    return &t->buckets[((halves[0] << 4 | halves[1]) * 0x9e3779b97f4a7c15u >> 36) & (t->size - 1)];
}

static void chain(table *t, position *p) {
    position **head = bucket(t, p);
    p->same_hash = *head;
    *head = p;
}

/* Returns whether the position is new. */
static int visit(table *t, position *p) {
    for (position *seen = *bucket(t, p); seen; seen = seen->same_hash)
        if (memcmp(seen->tiles, p->tiles, sizeof p->tiles) == 0) return 0;
    chain(t, p);
    if (++t->count > t->size) {
        table old = *t;
        t->size *= 2;
        t->buckets = GC_MALLOC(t->size * sizeof *t->buckets);
        for (long i = 0; i < old.size; i++)
            for (position *q = old.buckets[i], *next; q; q = next) {
                next = q->same_hash;
                chain(t, q);
            }
    }
    return 1;
}

static int steps_between(int a, int b) { return abs(a / 4 - b / 4) + abs(a % 4 - b % 4); }

/* Returns NULL if the blank would leave the board. */
static position *slide(position *from, int direction) {
    int to = from->blank + (int[]){-4, -1, 1, 4}[direction];
    if (to < 0 || to > 15 || steps_between(to, from->blank) != 1) return NULL;
    position *p = GC_MALLOC(sizeof *p);
    int tile = from->tiles[to];
    memcpy(p->tiles, from->tiles, sizeof p->tiles);
    p->tiles[from->blank] = tile;
    p->tiles[to] = 0;
    p->parent = from;
    p->blank = to;
    p->moves = from->moves + 1;
    p->distance = from->distance - steps_between(to, tile) + steps_between(from->blank, tile);
    return p;
}

/* Returns the length of the solution, or 0 on giving up. */
static long solve(position *open, long limit) {
    table seen = {GC_MALLOC(64 * sizeof(position *)), 64, 0};
    visit(&seen, open);
    while (open->distance > 0) {
        if (seen.count > limit) return 0;
        position *best = open;
        open = pop(best);
        for (int direction = 0; direction < 4; direction++) {
            position *next = slide(best, direction);
            if (next && visit(&seen, next)) open = meld(open, next);
        }
    }
    long length = 0;
    for (; open->parent; open = open->parent) length++;
    return length;
}

int main(int argc, char **argv) {
    start_collector();
    long puzzles = argument(argc, argv, 1, 30), limit = argument(argc, argv, 2, 400000), sum = 0;
    uint64_t random = 16;
    for (long i = 0; i < puzzles; i++) {
        position *start = GC_MALLOC(sizeof *start);
        for (int tile = 0; tile < 16; tile++) start->tiles[tile] = tile;
        while (start->moves < 160) start = slide(start, next_random(&random) % 4) ?: start;
        start->parent = NULL;
        start->moves = 0;
        sum += solve(start, limit);
    }
    printf("%ld\n", sum);
}
