/* A calculator that builds, differentiates and evaluates one small formula at a time: almost nothing
   is ever alive, so the fixed cost of a collection counts. Usage: tiny [FORMULAS] */
#include "bench.h"

typedef enum { number, variable, plus, times } kind;

typedef struct formula {
    const struct formula *left, *right;
    kind kind;
    uint32_t value;
} formula;

static const formula *make(kind kind, uint32_t value, const formula *left, const formula *right) {
    formula *f = GC_MALLOC(sizeof *f);
    *f = (formula){left, right, kind, value};
    return f;
}

static const formula *invent(int depth, uint64_t *random) {
    uint32_t choice = next_random(random);
    if (depth == 0) return make(choice % 2 ? number : variable, choice % 100, NULL, NULL);
    const formula *left = invent(depth - 1, random);
    return make(choice % 2 ? plus : times, 0, left, invent(depth - 1, random));
}

static const formula *derivative(const formula *f) {
    if (!f->left) return make(number, f->kind == variable, NULL, NULL);
    const formula *left = derivative(f->left), *right = derivative(f->right);
    if (f->kind == plus) return make(plus, 0, left, right);
    return make(plus, 0, make(times, 0, left, f->right), make(times, 0, f->left, right));
}

static uint32_t evaluate(const formula *f, uint32_t x) {
    if (!f->left) return f->kind == variable ? x : f->value;
    uint32_t left = evaluate(f->left, x), right = evaluate(f->right, x);
    return f->kind == plus ? left + right : left * right;
}

int main(int argc, char **argv) {
    start_collector();
    long formulas = argument(argc, argv, 1, 2400000), sum = 0;
    uint64_t random = 9;
    for (long i = 0; i < formulas; i++) sum += evaluate(derivative(invent(1 + i % 4, &random)), i);
    printf("%ld\n", sum);
}
