/* An editor's open documents: trees whose nodes point at parents and at both neighbours, so that all
   garbage is cyclic. A few are edited much and most seldom, and now and then one is replaced whole.
   Usage: documents [OPEN [EDITS]] */
#include "bench.h"

typedef struct attribute { struct attribute *next; const char *name, *value; } attribute;

typedef struct node {
    struct node *parent, *previous, *next, *first, *last;
    attribute *attributes;
    const char *text; /* NULL in an element */
    long children;
} node;

static uint64_t random_state = 17;

static uint32_t below(uint32_t limit) { return next_random(&random_state) % limit; }

static const char *words(size_t longest) {
    static const char prose[] = "the quick brown fox jumps over the lazy dog, and five boxing wizards watch it from a jukebox";
    return GC_STRNDUP(prose + below(32), 1 + below(longest));
}

static void append(node *parent, node *child) {
    child->parent = parent;
    child->previous = parent->last;
    child->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->children++;
    parent->last = child;
}

static void detach(node *n) {
    *(n->previous ? &n->previous->next : &n->parent->first) = n->next;
    *(n->next ? &n->next->previous : &n->parent->last) = n->previous;
    n->parent->children--;
    n->parent = n->previous = n->next = NULL;
}

static void set_attribute(node *n, const char *name, const char *value) {
    attribute **link = &n->attributes;
    while (*link && (*link)->name != name) link = &(*link)->next;
    if (!*link) *link = GC_MALLOC(sizeof **link);
    (*link)->name = name;
    (*link)->value = value;
}

static const char *any_name(void) {
    static const char *const names[] = {"class", "id", "style", "title"};
    return names[below(4)];
}

static node *load(int depth) {
    node *n = GC_MALLOC(sizeof *n);
    if (depth == 0) {
        n->text = words(60);
        return n;
    }
    for (int i = below(3); i > 0; i--) set_attribute(n, any_name(), words(16));
    for (int i = 2 + below(6); i > 0; i--) append(n, load(depth - 1));
    return n;
}

static node *copy(const node *original) {
    node *n = GC_MALLOC(sizeof *n);
    n->text = original->text;
    for (attribute *a = original->attributes; a; a = a->next) set_attribute(n, a->name, a->value);
    for (node *child = original->first; child; child = child->next) append(n, copy(child));
    return n;
}

static node *descend(node *n, int levels) {
    for (; levels > 0; levels--) {
        int skip = below(n->children);
        for (n = n->first; skip > 0; skip--) n = n->next;
    }
    return n;
}

static long measure(const node *n) {
    long length = n->text ? strlen(n->text) : 0;
    for (node *child = n->first; child; child = child->next) length += measure(child);
    return length;
}

int main(int argc, char **argv) {
    start_collector();
    enum { depth = 5 };
    long open = argument(argc, argv, 1, 100), edits = argument(argc, argv, 2, 400000), sum = 0;
    node **documents = GC_MALLOC(open * sizeof *documents);
    for (long i = 0; i < open; i++) documents[i] = load(depth);
    for (long edit = 0; edit < edits; edit++) {
        if (edit % 500 == 0) documents[below(open)] = load(depth);
        node *document = documents[below(1 + below(1 + below(open)))], *section = descend(document, depth - 2);
        uint32_t action = below(8);
        if (action < 3) {
            descend(section, 2)->text = words(60);
        } else if (action < 5) {
            set_attribute(descend(section, 1), any_name(), words(16));
        } else {
            append(section->parent, action < 7 ? copy(descend(document, depth - 2)) : load(2));
            sum += measure(section);
            detach(section);
        }
    }
    printf("%ld\n", sum);
}
