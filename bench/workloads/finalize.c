/* Every object has a finalizer and a weak link: the cost of the side tables. Usage: finalize [OBJECTS] */
#include "bench.h"

static long finalized;

static void on_death(void *object, void *data) {
    (void)object;
    (void)data;
    __atomic_add_fetch(&finalized, 1, __ATOMIC_RELAXED);
}

int main(int argc, char **argv) {
    start_collector();
    enum { window = 100000 };
    long objects = argument(argc, argv, 1, 3000000), intact = 0;
    void **strong = GC_MALLOC(window * sizeof *strong);
    void **weak = calloc(window, sizeof *weak);
    for (long i = 0; i < objects; i++) {
        long slot = i % window;
        intact += weak[slot] == strong[slot];
        GC_unregister_disappearing_link(&weak[slot]);
        weak[slot] = strong[slot] = GC_MALLOC(40);
        GC_REGISTER_FINALIZER_NO_ORDER(strong[slot], on_death, NULL, NULL, NULL);
        GC_general_register_disappearing_link(&weak[slot], strong[slot]);
    }
    GC_gcollect();
    GC_invoke_finalizers();
    printf("%ld %s\n", intact, finalized > objects - 2 * window ? "finalized" : "too few finalized");
}
