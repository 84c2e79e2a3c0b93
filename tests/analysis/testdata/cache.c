/* A server that remembers every reply, among other garbage. It takes two snapshots: cache EARLIER LATER [REQUESTS] */
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <tansu.h>

enum { BUCKETS = 64, RECENT = 16 };

struct entry {
  struct entry *next;
  char *reply;
  long request[3];
};

static struct entry **forgotten_cache;
static void *volatile recent[RECENT];

__attribute__((noinline)) static void remember(long request) {
  struct entry *entry = GC_NEW(struct entry);
  entry->reply = GC_MALLOC_ATOMIC(200);
  snprintf(entry->reply, 200, "reply %ld", request);
  entry->request[0] = request;
  entry->next = forgotten_cache[request % BUCKETS];
  forgotten_cache[request % BUCKETS] = entry;
}

static void serve(long requests, const char *snapshot) {
  /* The stack reaches the cache too. */
  void *volatile held = forgotten_cache;
  for (long i = 0; i < requests; i++) {
    recent[i % RECENT] = GC_MALLOC(1000);
    remember(i);
  }
  GC_gcollect();
  if (tansu_snapshot(snapshot) != 0 || !held) {
    exit(1);
  }
}

int main(int count, char **arguments) {
  long requests = count > 3 ? atol(arguments[3]) : 1000;
  GC_INIT();
  forgotten_cache = GC_MALLOC(BUCKETS * sizeof *forgotten_cache);
  serve(requests, arguments[1]);
  serve(2 * requests, arguments[2]);
  puts("served");
}
