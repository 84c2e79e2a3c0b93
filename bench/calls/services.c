/* Boehm's other calls: queries, the lock, finalizers, links, roots, threads, fork and collection. */
#include "calls.h"
#include <sys/wait.h>
#include <unistd.h>

REPEAT_ON_OBJECTS(base, use(GC_base((char *)objects[slot] + size / 2)))
REPEAT(base_of_foreign, use(GC_base(&size)))
REPEAT_ON_OBJECTS(object_size, use((void *)GC_size(objects[slot])))
REPEAT_ON_OBJECTS(is_heap_pointer, use((void *)(long)GC_is_heap_ptr(objects[slot])))
REPEAT(heap_size, use((void *)GC_get_heap_size()))
REPEAT(free_bytes, use((void *)GC_get_free_bytes()))
REPEAT(disable, GC_disable(); GC_enable())

static void *identity(void *argument) { return argument; }
REPEAT(with_lock, use(GC_call_with_alloc_lock(identity, NULL)))
REPEAT(blocking, use(GC_do_blocking(identity, NULL)))

/* These include making the object, and what its death costs. */
REPEAT(finalizer, GC_register_finalizer(GC_malloc(size), ignore_death, NULL, NULL, NULL))
REPEAT(unordered_finalizer, GC_register_finalizer_no_order(GC_malloc(size), ignore_death, NULL, NULL, NULL))
REPEAT(link_to_new, void **link = GC_malloc_atomic(sizeof *link); GC_general_register_disappearing_link(link, *link = GC_malloc(size)))
REPEAT(long_link_to_new, void **link = GC_malloc_atomic(sizeof *link); GC_register_long_link(link, *link = GC_malloc(size)))

REPEAT_ON_OBJECTS(cancel_finalizer,
    GC_register_finalizer(objects[slot], ignore_death, NULL, NULL, NULL);
    GC_register_finalizer(objects[slot], NULL, NULL, NULL, NULL))

static GC_hidden_pointer links[object_count];
static void make_links(size_t size) {
    make_objects(size);
    for (int i = 0; i < object_count; i++) {
        links[i] = GC_HIDE_POINTER(objects[i]);
        GC_general_register_disappearing_link((void **)&links[i], objects[i]);
    }
}
static void *reveal(void *link) { return GC_REVEAL_POINTER(*(GC_hidden_pointer *)link); }
REPEAT_ON_OBJECTS(read_link, use(GC_call_with_alloc_lock(reveal, &links[slot])))
REPEAT_ON_OBJECTS(renew_link,
    GC_unregister_disappearing_link((void **)&links[slot]);
    GC_general_register_disappearing_link((void **)&links[slot], objects[slot]))

/* Here size is the number of ranges that stay, each with a gap after it. */
enum { range = 64 };
static char *ranges;
static void add_range(size_t index) { GC_add_roots(ranges + 2 * range * index, ranges + 2 * range * index + range); }
static void make_ranges(size_t count) {
    ranges = calloc(count + 1, 2 * range);
    for (size_t i = 0; i < count; i++) add_range(i);
}
REPEAT(add_and_remove_roots, add_range(size); GC_remove_roots(ranges + 2 * range * size, ranges + 2 * range * (size + 1)))

static void *allocate_once(void *unused) {
    (void)unused;
    use(GC_malloc(32));
    return NULL;
}
REPEAT(start_threads, sum_over_threads(size, allocate_once))

/* A tree of about that many bytes, at the 32 that a node takes. */
static tree *volatile alive;
static void make_heap(size_t size) { alive = grow(__builtin_ctzl(size / 32) - 1); }
REPEAT(collect, GC_gcollect())

static void *wait_for_ever(void *started) {
    use(GC_malloc(32));
    pthread_barrier_wait(started);
    for (;;) pause();
    return NULL;
}
static void make_waiting_threads(size_t count) {
    static pthread_barrier_t started;
    pthread_barrier_init(&started, NULL, count + 1);
    for (size_t i = 0; i < count; i++) pthread_create(&(pthread_t){0}, NULL, wait_for_ever, &started);
    pthread_barrier_wait(&started);
}

/* The child allocates once. These are the calls that make a fork safe however Boehm was built. */
static void fork_once(void) {
    GC_atfork_prepare();
    pid_t child = fork();
    if (child == 0) {
        GC_atfork_child();
        _exit(GC_malloc(32) == NULL);
    }
    GC_atfork_parent();
    int status;
    if (waitpid(child, &status, 0) != child || status != 0) abort();
}
REPEAT(forks, fork_once())

int main(int argc, char **argv) {
    static const call calls[] = {
        {"base-32", base, .size = 32, .prepare = make_objects},
        {"base-40k", base, .size = 40 * KB, .prepare = make_objects},
        {"base-foreign", base_of_foreign, .size = 0},
        {"size-32", object_size, .size = 32, .prepare = make_objects},
        {"is-heap-ptr", is_heap_pointer, .size = 32, .prepare = make_objects},
        {"get-heap-size", heap_size, .size = MB, .prepare = make_heap},
        {"get-free-bytes", free_bytes, .size = MB, .prepare = make_heap},
        {"disable-enable", disable, .size = 0},
        {"alloc-lock", with_lock, .size = 0},
        {"alloc-lock-threads-2", with_lock, .threads = 2},
        {"alloc-lock-threads-64", with_lock, .threads = 64},
        {"do-blocking", blocking, .size = 0},
        {"finalizer", finalizer, .size = 32},
        {"finalizer-no-order", unordered_finalizer, .size = 32},
        {"finalizer-threads-8", unordered_finalizer, .size = 32, .threads = 8},
        {"finalizer-cancel", cancel_finalizer, .size = 32, .prepare = make_objects},
        {"link", link_to_new, .size = 32},
        {"link-long", long_link_to_new, .size = 32},
        {"link-renew", renew_link, .size = 32, .prepare = make_links},
        {"link-read", read_link, .size = 32, .prepare = make_links},
        {"link-read-threads-8", read_link, .size = 32, .threads = 8, .prepare = make_links},
        {"roots-beside-1", add_and_remove_roots, .size = 1, .prepare = make_ranges},
        {"roots-beside-1000", add_and_remove_roots, .size = 1000, .prepare = make_ranges},
        {"thread-start-1", start_threads, .size = 1},
        {"thread-start-64", start_threads, .size = 64},
        {"fork-empty", forks, .size = 0},
        {"fork-64m", forks, .size = 64 * MB, .prepare = make_heap},
        {"collect-empty", collect, .size = 0},
        {"collect-1m", collect, .size = MB, .prepare = make_heap},
        {"collect-512m", collect, .size = 512 * MB, .prepare = make_heap},
        {"collect-roots-1000", collect, .size = 1000, .prepare = make_ranges},
        {"collect-threads-2", collect, .size = 2, .prepare = make_waiting_threads},
        {"collect-threads-8", collect, .size = 8, .prepare = make_waiting_threads},
        {"collect-threads-64", collect, .size = 64, .prepare = make_waiting_threads},
        {0},
    };
    GC_set_handle_fork(-1);
    return time_calls(argc, argv, calls);
}
