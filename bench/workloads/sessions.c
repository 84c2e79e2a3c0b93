/* Sessions that gather events for a while and then expire: objects outlive a few collections and
   die in middle age. Usage: sessions [OPEN [EVENTS]] */
#include "bench.h"

typedef struct event {
    struct event *earlier;
    char *text;
} event;

typedef struct session {
    event *latest;
    tree *profile;
    long events_left;
} session;

static session *open_session(uint64_t *random) {
    session *s = GC_MALLOC(sizeof *s);
    s->profile = grow(2);
    s->events_left = 4 + next_random(random) % 16;
    return s;
}

static void record(session *s, size_t size) {
    event *e = GC_MALLOC(sizeof *e);
    e->text = memset(GC_MALLOC_ATOMIC(size), 'a' + size % 26, size);
    e->earlier = s->latest;
    s->latest = e;
    s->events_left--;
}

static long summary(const session *s) {
    long sum = count(s->profile);
    for (const event *e = s->latest; e; e = e->earlier) sum += e->text[0];
    return sum;
}

int main(int argc, char **argv) {
    start_collector();
    long open = argument(argc, argv, 1, 40000), events = argument(argc, argv, 2, 4000000), sum = 0;
    session **sessions = GC_MALLOC(open * sizeof *sessions);
    uint64_t random = 7;
    for (long i = 0; i < open; i++) sessions[i] = open_session(&random);
    for (long i = 0; i < events; i++) {
        session **slot = &sessions[next_random(&random) % open];
        record(*slot, 8 + next_random(&random) % 120);
        if ((*slot)->events_left > 0) continue;
        sum += summary(*slot);
        *slot = open_session(&random);
    }
    printf("%ld\n", sum);
}
