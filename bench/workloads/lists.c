/* Long linked lists, mapped, filtered and merged as a functional program would: marking
   follows one pointer at a time. Usage: lists [LENGTH [ROUNDS]] */
#include "bench.h"

typedef struct cell {
    struct cell *next;
    long value;
} cell;

/* Adds a cell at *end and returns the new end. */
static cell **append(cell **end, long value) {
    cell *c = GC_MALLOC(sizeof *c);
    c->value = value;
    *end = c;
    return &c->next;
}

static cell *scaled(const cell *list, long factor) {
    cell *result = NULL, **end = &result;
    for (; list; list = list->next) end = append(end, list->value * factor);
    return result;
}

static cell *without_multiples(const cell *list, long divisor) {
    cell *result = NULL, **end = &result;
    for (; list; list = list->next)
        if (list->value % divisor) end = append(end, list->value);
    return result;
}

/* Merges two ascending lists. The result shares the tail of the one that ends later. */
static cell *merged(cell *a, cell *b) {
    cell *result = NULL, **end = &result;
    while (a && b) {
        cell **lower = a->value <= b->value ? &a : &b;
        end = append(end, (*lower)->value);
        *lower = (*lower)->next;
    }
    *end = a ? a : b;
    return result;
}

int main(int argc, char **argv) {
    start_collector();
    long length = argument(argc, argv, 1, 1000000), rounds = argument(argc, argv, 2, 20), sum = 0;
    cell *numbers = NULL, **end = &numbers;
    for (long i = 0; i < length; i++) end = append(end, i);
    for (long round = 0; round < rounds; round++) {
        cell *both = merged(scaled(numbers, 2 + round % 3), without_multiples(numbers, 2 + round % 5));
        for (long position = 0; both; both = both->next) sum += both->value ^ position++;
    }
    printf("%ld\n", sum);
}
