/* Allocates once and ends: the cost of starting. Given an argument, prints the collector's version. */
#include <gc.h>
#include <stdio.h>

int main(int argc, char **argv) {
    (void)argv;
    GC_INIT();
    if (argc > 1) {
        unsigned version = GC_get_version();
        printf("%u.%u.%u", version >> 16, version >> 8 & 0xff, version & 0xff);
    }
    return GC_MALLOC(16) == NULL;
}
