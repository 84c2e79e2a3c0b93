/* A small Lisp that walks its syntax tree, with boxed numbers, closures and frames on the heap. Its
   script sorts lists, and gathers their numbers in a search tree. Usage: interpreter [ROUNDS] */
#include "bench.h"

static const char script[] =
    "(do (def numbers (fn (n seed rest) (if (< n 1) rest"
    "      (numbers (- n 1) (% (+ (* seed 1103515245) 12345) 2147483647) (cons (% seed 50000) rest)))))"
    "    (def fold (fn (f sum list) (if list (fold f (f sum (car list)) (cdr list)) sum)))"
    "    (def keep (fn (test list) (fold (fn (kept x) (if (test x) (cons x kept) kept)) () list)))"
    "    (def sort (fn (list rest) (if list"
    "      (sort (keep (fn (x) (< x (car list))) (cdr list))"
    "            (cons (car list) (sort (keep (fn (x) (< (car list) x)) (cdr list)) rest))) rest)))"
    "    (def node (fn (key left right) (cons key (cons left right))))"
    "    (def insert (fn (tree key) (if tree"
    "      (if (< key (car tree)) (node (car tree) (insert (car (cdr tree)) key) (cdr (cdr tree)))"
    "      (if (< (car tree) key) (node (car tree) (car (cdr tree)) (insert (cdr (cdr tree)) key)) tree))"
    "      (node key () ()))))"
    "    (def size (fn (tree) (if tree (+ 1 (+ (size (car (cdr tree))) (size (cdr (cdr tree))))) 0)))"
    "    (def seen ())"
    "    (def round (fn (list) (do (def seen (fold insert seen list))"
    "      (fold (fn (sum x) (% (+ (* sum 31) x) 1000003)) (size seen) (sort list ())))))"
    "    (fn (seed) (round (numbers 10000 seed ()))))";

/* The first symbols are the special forms and the primitives. */
enum { IF, FN, DEF, DO, CONS, CAR, CDR, LESS, ADD, SUBTRACT, MULTIPLY, REMAINDER, RESERVED };
static const char *const reserved[] = {"if", "fn", "def", "do", "cons", "car", "cdr", "<", "+", "-", "*", "%"};

typedef struct value {
    enum { NUMBER, SYMBOL, PAIR, CLOSURE } type;
    int index; /* of a symbol */
    union {
        long number;
        struct { struct value *car, *cdr; };
        struct { struct value *code; struct frame *scope; };
        struct { const char *name; struct value *global; };
    };
} value;

typedef struct frame { struct frame *outer; value *names, *values[]; } frame;

static value *symbols[64];
static int symbol_count;

static value *make(value contents) { return memcpy(GC_MALLOC(sizeof contents), &contents, sizeof contents); }

static value *number(long n) {
    value *v = GC_MALLOC_ATOMIC(sizeof *v);
    v->type = NUMBER;
    v->number = n;
    return v;
}

static value *intern(const char *name) {
    for (int i = 0; i < symbol_count; i++)
        if (strcmp(symbols[i]->name, name) == 0) return symbols[i];
    value *symbol = make((value){SYMBOL, symbol_count, .name = name});
    return symbols[symbol_count++] = symbol;
}

/* Reads forms up to a closing bracket or the end. */
static value *read_list(const char **text) {
    *text += strspn(*text, " ");
    if (!**text) return NULL;
    const char *start = (*text)++;
    if (*start == ')') return NULL;
    value *first;
    if (*start == '(') {
        first = read_list(text);
    } else {
        *text += strcspn(*text, " ()");
        first = *start >= '0' && *start <= '9' ? number(atol(start)) : intern(GC_STRNDUP(start, *text - start));
    }
    return make((value){PAIR, .car = first, .cdr = read_list(text)});
}

static value *look_up(value *symbol, frame *scope) {
    for (; scope; scope = scope->outer) {
        int i = 0;
        for (value *names = scope->names; names; names = names->cdr, i++)
            if (names->car == symbol) return scope->values[i];
    }
    return symbol->global;
}

static value *primitive(int which, value *a, value *b) {
    switch (which) {
    case CONS: return make((value){PAIR, .car = a, .cdr = b});
    case CAR: return a->car;
    case CDR: return a->cdr;
    case LESS: return a->number < b->number ? a : NULL;
    case ADD: return number(a->number + b->number);
    case SUBTRACT: return number(a->number - b->number);
    case MULTIPLY: return number(a->number * b->number);
    default: return number(a->number % b->number);
    }
}

/* A call in tail position goes round the loop. */
static value *eval(value *form, frame *scope) {
    while (form && form->type == PAIR) {
        value *head = form->car, *rest = form->cdr;
        int which = head->type == SYMBOL ? head->index : RESERVED;
        if (which == FN) return make((value){CLOSURE, .code = rest, .scope = scope});
        if (which == DEF) return rest->car->global = eval(rest->cdr->car, scope);
        if (which == IF) {
            form = eval(rest->car, scope) ? rest->cdr->car : rest->cdr->cdr->car;
        } else if (which == DO) {
            for (; rest->cdr; rest = rest->cdr) eval(rest->car, scope);
            form = rest->car;
        } else if (which < RESERVED) {
            value *first = eval(rest->car, scope);
            return primitive(which, first, rest->cdr ? eval(rest->cdr->car, scope) : NULL);
        } else {
            value *function = eval(head, scope);
            int arguments = 0;
            for (value *each = rest; each; each = each->cdr) arguments++;
            frame *inner = GC_MALLOC(sizeof *inner + arguments * sizeof(value *));
            inner->outer = function->scope;
            inner->names = function->code->car;
            for (int i = 0; rest; rest = rest->cdr) inner->values[i++] = eval(rest->car, scope);
            form = function->code->cdr->car;
            scope = inner;
        }
    }
    return form && form->type == SYMBOL ? look_up(form, scope) : form;
}

int main(int argc, char **argv) {
    start_collector();
    long rounds = argument(argc, argv, 1, 12), sum = 0;
    for (int i = 0; i < RESERVED; i++) intern(reserved[i]);
    const char *text = script;
    value *round = eval(read_list(&text)->car, NULL);
    for (long seed = 1; seed <= rounds; seed++) {
        value *arguments = make((value){PAIR, .car = number(seed)});
        sum += eval(make((value){PAIR, .car = round, .cdr = arguments}), NULL)->number;
    }
    printf("%ld\n", sum);
}
