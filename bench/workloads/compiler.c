/* A compiler's passes over whole modules: parsing, inlining with constant folding, lowering with
   value numbering, and removing dead code. Each pass builds a new form, and the one before dies.
   Only the emitted code outlives its module. Usage: compiler [MODULES [FUNCTIONS]] */
#include "bench.h"

enum { parameters = 2, inline_limit = 24 };

/* op is '#' for a constant, '$' for a parameter, '@' for a call of function number value, or an operator. */
typedef struct expression { const struct expression *left, *right; int op, size; uint32_t value; } expression;

typedef struct use { struct use *next; struct instruction *user; } use;

typedef struct instruction {
    struct instruction *previous, *same_hash, *left, *right;
    use *uses;
    int op, live, number;
    uint32_t value;
} instruction;

typedef struct { instruction *last, **table; int buckets, length; } body;

static char *write_source(char *text, int depth, uint32_t earlier, uint64_t *random) {
    uint32_t choice = next_random(random) % 16, detail = next_random(random);
    if (depth == 0 || choice < 3) {
        text[0] = detail % 3 ? '$' : '#';
        text[1] = '0' + detail / 3 % (text[0] == '$' ? parameters : 4);
        return text + 2;
    }
    if (choice < 5 && earlier) text += sprintf(text, "@%u", detail % earlier);
    else *text++ = "+-*^"[detail % 4];
    return write_source(write_source(text, depth - 1, earlier, random), depth - 1, earlier, random);
}

static const expression *make(int op, uint32_t value, const expression *left, const expression *right) {
    expression *e = GC_MALLOC(sizeof *e);
    *e = (expression){left, right, op, left ? 1 + left->size + right->size : 1, value};
    return e;
}

static const expression *parse(const char **text) {
    int op = *(*text)++;
    uint32_t value = 0;
    while (**text >= '0' && **text <= '9') value = 10 * value + *(*text)++ - '0';
    if (op == '#' || op == '$') return make(op, value, NULL, NULL);
    const expression *left = parse(text);
    return make(op, value, left, parse(text));
}

/* Puts arguments, if there are any, in place of the parameters. */
static const expression *simplify(const expression *e, const expression **arguments, const expression **functions) {
    if (!e->left) return e->op == '$' && arguments ? arguments[e->value] : e;
    const expression *operands[] = {simplify(e->left, arguments, functions), simplify(e->right, arguments, functions)};
    if (e->op == '@' && functions[e->value]->size <= inline_limit) return simplify(functions[e->value], operands, functions);
    if (e->op != '@' && operands[1]->op == '#') {
        uint32_t a = operands[0]->value, b = operands[1]->value;
        if (operands[0]->op == '#') return make('#', e->op == '+' ? a + b : e->op == '-' ? a - b : e->op == '*' ? a * b : a ^ b, NULL, NULL);
        if (b == (e->op == '*')) return operands[0];
    }
    return make(e->op, e->value, operands[0], operands[1]);
}

static void add_use(instruction *operand, instruction *user) {
    use *u = GC_MALLOC(sizeof *u);
    *u = (use){operand->uses, user};
    operand->uses = u;
}

static instruction *lower(const expression *e, body *b) {
    instruction *left = e->left ? lower(e->left, b) : NULL, *right = left ? lower(e->right, b) : NULL;
    if (left && left == right && (e->op == '-' || e->op == '^')) return lower(make('#', 0, NULL, NULL), b);
    uint32_t hash = e->op + 31 * e->value + (left ? 131 * left->number + 1031 * right->number : 0);
    instruction **bucket = &b->table[hash % b->buckets];
    for (instruction *i = *bucket; i; i = i->same_hash)
        if (i->op == e->op && i->value == e->value && i->left == left && i->right == right) return i;
    instruction *i = GC_MALLOC(sizeof *i);
    *i = (instruction){b->last, *bucket, left, right, NULL, e->op, 0, b->length++, e->value};
    if (left) {
        add_use(left, i);
        add_use(right, i);
    }
    return b->last = *bucket = i;
}

/* Returns the live instructions' words, last first, with a zero after them. */
static uint32_t *emit(const body *b) {
    uint32_t *code = GC_MALLOC_ATOMIC((b->length + 1) * sizeof *code), *next = code;
    for (instruction *i = b->last; i; i = i->previous) {
        for (use *u = i->uses; u && !i->live; u = u->next) i->live = u->user->live;
        uint32_t operands = i->left ? i->left->number + 4096u * i->right->number : 0;
        if (i->live) *next++ = i->op | (operands + i->value) << 8;
    }
    *next = 0;
    return code;
}

static uint32_t **compile(long count, uint64_t *random) {
    const expression **functions = GC_MALLOC(count * sizeof *functions);
    body *bodies = GC_MALLOC(count * sizeof *bodies);
    uint32_t **code = GC_MALLOC(count * sizeof *code);
    for (long f = 0; f < count; f++) {
        char source[8192];
        const char *text = source;
        *write_source(source, 2 + next_random(random) % 7, f, random) = 0;
        functions[f] = parse(&text);
    }
    for (long f = 0; f < count; f++) functions[f] = simplify(functions[f], NULL, functions);
    for (long f = 0; f < count; f++) {
        bodies[f].buckets = functions[f]->size / 4 + 1;
        bodies[f].table = GC_MALLOC(bodies[f].buckets * sizeof(instruction *));
        lower(functions[f], &bodies[f])->live = 1;
        bodies[f].table = NULL;
    }
    for (long f = 0; f < count; f++) code[f] = emit(&bodies[f]);
    return code;
}

int main(int argc, char **argv) {
    start_collector();
    long modules = argument(argc, argv, 1, 24), functions = argument(argc, argv, 2, 4000);
    uint32_t ***program = GC_MALLOC(modules * sizeof *program), sum = 0;
    uint64_t random = 15;
    for (long m = 0; m < modules; m++) program[m] = compile(functions, &random);
    for (long m = 0; m < modules; m++)
        for (long f = 0; f < functions; f++)
            for (const uint32_t *word = program[m][f]; *word; word++) sum = 31 * sum + *word;
    printf("%u\n", sum);
}
