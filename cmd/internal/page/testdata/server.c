/* A server that forgets its cache, thins out its sessions and drops its requests.
 * It writes a snapshot to the file that its argument names. */
#include <gc.h>
#include <tansu.h>

struct entry {
  struct entry *next;
  char *body;
};

enum { BUCKETS = 1024, REQUESTS = 50000 };

struct entry **forgotten_cache;
void *sessions[REQUESTS];

static void serve(int request) {
  struct entry *entry = GC_NEW(struct entry);
  entry->body = GC_MALLOC_ATOMIC(request % 8 ? 200 : 1000);
  entry->next = forgotten_cache[request % BUCKETS];
  if (request % 2 == 0)
    forgotten_cache[request % BUCKETS] = entry;
  sessions[request] = GC_MALLOC(100);
}

int main(int argc, char **argv) {
  GC_INIT();
  forgotten_cache = GC_MALLOC(BUCKETS * sizeof *forgotten_cache);
  for (int request = 0; request < REQUESTS; request++)
    serve(request);
  for (int request = 0; request < REQUESTS; request++)
    if (request % 5)
      sessions[request] = NULL;
  GC_gcollect();
  for (int request = 0; request < REQUESTS / 10; request++)
    serve(request);
  return argc != 2 || tansu_snapshot(argv[1]);
}
