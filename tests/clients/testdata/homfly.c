/* Prints the HOMFLY polynomials of torus knots, each the closure of a braid. */
#include <homfly.h>
#include <stdio.h>
#include <stdlib.h>

/* The library reads: the number of components; each one's crossings in order, over (1) or
   under (-1); then each crossing's handedness. Strands and turns must have no common factor. */
static void describe(FILE *out, int strands, int turns) {
    int crossings = (strands - 1) * turns, position = 0;
    fprintf(out, "1 %d ", 2 * crossings);
    do {
        for (int crossing = 0; crossing < crossings; crossing++) {
            int left = crossing % (strands - 1);
            if (position == left) {
                fprintf(out, "%d 1 ", crossing);
                position++;
            } else if (position == left + 1) {
                fprintf(out, "%d -1 ", crossing);
                position--;
            }
        }
    } while (position != 0);
    for (int crossing = 0; crossing < crossings; crossing++) fprintf(out, "%d 1 ", crossing);
}

int main(void) {
    for (int strands = 2; strands <= 7; strands++) {
        char *knot;
        size_t size;
        FILE *out = open_memstream(&knot, &size);
        describe(out, strands, strands + 1);
        fclose(out);
        printf("T(%d,%d): %s\n", strands, strands + 1, homfly_str(knot));
        free(knot);
    }
}
