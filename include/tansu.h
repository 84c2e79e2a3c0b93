/* What Tansu offers beyond Boehm's interface, which is in gc.h. */
#ifndef TANSU_H
#define TANSU_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library in use, such as "0.1.0". */
const char *tansu_version(void);

/* Tansu finds the stacks of undeclared fibers by scanning more memory than it
 * needs to. Registering them is exact, and cheap enough for a great many. */
typedef struct tansu_fiber tansu_fiber;

/* Makes a fiber's stack a root. Call it before makecontext. stack is the lowest
 * address. context, which may be NULL, is where the fiber's registers are saved
 * while it is suspended (its ucontext_t, say), and is scanned too.
 *
 * Returns NULL if memory ran out, or if the stack is NULL or empty. */
tansu_fiber *tansu_register_fiber(void *stack, size_t stack_size, void *context, size_t context_size);

/* Call this before the stack or the context is freed. */
void tansu_unregister_fiber(tansu_fiber *fiber);

/* Suspends the calling fiber by switch_away(arg), which must switch to another
 * stack, and return when this fiber is resumed. Meanwhile only the part of the
 * stack in use is scanned; at other times a registered stack is scanned whole.
 *
 * A NULL fiber means the thread's own stack. */
void tansu_park_fiber(tansu_fiber *fiber, void (*switch_away)(void *), void *arg);

/* Does at most about that many microseconds of collecting, if there is any worth doing,
 * and returns whether some is left. A frame loop calls it with the time that it has to
 * spare. From the first call on, Tansu keeps its other pauses near that length too. */
int tansu_step(unsigned microseconds);

typedef enum tansu_collection_kind {
  TANSU_FULL,      /* the whole heap, in one stop */
  TANSU_MINOR,     /* only what was allocated since the collection before */
  TANSU_CONCURRENT /* the whole heap, mostly while the program runs */
} tansu_collection_kind;

/* How many collections of a kind have ended. */
size_t tansu_collections(tansu_collection_kind kind);

#ifdef __cplusplus
}
#endif

#endif
