/* A first-in, first-out queue of messages whose backlog swells and drains: the oldest objects die
   first, and old ones point to new ones. Usage: queue [BACKLOG [WAVES]] */
#include "bench.h"

typedef struct message {
    struct message *next;
    unsigned char *body;
    size_t size;
} message;

static message *head, *tail;
static long waiting;

static void send_message(size_t size) {
    message *m = GC_MALLOC(sizeof *m);
    m->body = memset(GC_MALLOC_ATOMIC(size), size % 100, size);
    m->size = size;
    if (head)
        tail->next = m;
    else
        head = m;
    tail = m;
    waiting++;
}

static long receive_message(void) {
    message *m = head;
    head = m->next;
    m->next = NULL; /* or one stray word would keep every later message alive */
    waiting--;
    return m->body[m->size - 1];
}

int main(int argc, char **argv) {
    start_collector();
    long backlog = argument(argc, argv, 1, 300000), waves = argument(argc, argv, 2, 10), sum = 0;
    uint64_t random = 5;
    for (long wave = 0; wave < 2 * waves; wave++) {
        int swelling = wave % 2 == 0;
        uint32_t percent_sent = swelling ? 55 : 45;
        while (swelling ? waiting < backlog : waiting > backlog / 4) {
            if (!head || next_random(&random) % 100 < percent_sent)
                send_message(16 + next_random(&random) % 112);
            else
                sum += receive_message();
        }
    }
    printf("%ld\n", sum);
}
