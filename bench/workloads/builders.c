/* Pages of text put together by string builders, which grow by GC_realloc. Lines are freed by
   hand; pages are left to the collector. Usage: builders [PAGES] */
#include "bench.h"

typedef struct builder {
    char *bytes;
    size_t length, capacity;
} builder;

static builder *new_builder(void) {
    builder *b = GC_MALLOC(sizeof *b);
    b->capacity = 16;
    b->bytes = GC_MALLOC_ATOMIC(b->capacity);
    return b;
}

static void free_builder(builder *b) {
    GC_FREE(b->bytes);
    GC_FREE(b);
}

static void add(builder *b, const char *bytes, size_t length) {
    if (b->length + length > b->capacity) {
        b->capacity = (b->length + length) * 3 / 2;
        b->bytes = GC_REALLOC(b->bytes, b->capacity);
    }
    memcpy(b->bytes + b->length, bytes, length);
    b->length += length;
}

static void add_line(builder *page, uint64_t *random) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz ";
    builder *line = new_builder();
    for (int words = 1 + next_random(random) % 16; words > 0; words--) {
        size_t length = 2 + next_random(random) % 12;
        add(line, letters + sizeof letters - 1 - length, length);
    }
    add(line, "\n", 1);
    add(page, line->bytes, line->length);
    free_builder(line);
}

int main(int argc, char **argv) {
    start_collector();
    enum { cached = 2000 };
    long pages = argument(argc, argv, 1, 90000), sum = 0;
    builder **cache = GC_MALLOC(cached * sizeof *cache);
    uint64_t random = 8;
    for (long i = 0; i < pages; i++) {
        builder *page = new_builder();
        for (int lines = 1 << next_random(&random) % 10; lines > 0; lines--) add_line(page, &random);
        builder **slot = &cache[next_random(&random) % cached];
        if (*slot) sum += (*slot)->length + (*slot)->bytes[(*slot)->length / 2];
        *slot = page;
    }
    printf("%ld\n", sum);
}
