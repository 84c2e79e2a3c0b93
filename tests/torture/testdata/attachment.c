/* Buffers that one node owns. A few words of each, the last included, are samples: numbers
 * in a pointer-free buffer, and the only pointers to trees in any other. */
#include "torture.h"

#include <string.h>

enum { SAMPLES = 8, SAMPLE_CELLS = 2 };

static size_t choose_words(struct random *random) {
  if (plan.has[LARGE_OBJECTS] && one_in(random, 24))
    return 1 + below(random, (size_t)4096 << below(random, 8));
  return 1 + below(random, (size_t)4 << below(random, 9));
}

static size_t sample_stride(const struct attachment *attachment) {
  return 1 + attachment->words / SAMPLES;
}

static void fill(struct random *random, struct attachment *attachment, uintptr_t *buffer) {
  bool pointer_free = attachment->kind == POINTER_FREE;
  attachment->stamp = random_bits(random);
  attachment->address = hide(buffer);
  /* Whoever gets this memory next will notice if it was not cleared. */
  memset(buffer, 0xa5, attachment->words * sizeof *buffer);
  for (ptrdiff_t i = attachment->words - 1; i >= 0; i -= sample_stride(attachment)) {
    uint64_t stamp = attachment->stamp + i;
    buffer[i] = pointer_free ? stamp : (uintptr_t)build_tree(stamp, SAMPLE_CELLS);
  }
}

static void check_samples(const struct attachment *attachment, const uintptr_t *buffer, size_t words_kept) {
  for (ptrdiff_t i = attachment->words - 1; i >= 0; i -= sample_stride(attachment)) {
    uint64_t stamp = attachment->stamp + i;
    if ((size_t)i >= words_kept)
      continue;
    if (attachment->kind != POINTER_FREE)
      check_tree((void *)buffer[i], stamp, SAMPLE_CELLS, "a buffer");
    else if (buffer[i] != stamp)
      fail("word %td of the pointer-free buffer %p has %#lx for %#lx", i, (void *)buffer, buffer[i], stamp);
  }
}

void check_attachment(const struct attachment *attachment) {
  if (attachment->kind != NO_ATTACHMENT)
    check_samples(attachment, reveal(attachment->address), attachment->words);
}

/* For a buffer that nothing will use again. An uncollectable one must still be whole. */
void forget_attachment(struct attachment *attachment) {
  if (attachment->kind == UNCOLLECTABLE) {
    check_attachment(attachment);
    GC_free(reveal(attachment->address));
  }
  attachment->kind = NO_ATTACHMENT;
}

static void attach(struct random *random, struct attachment *attachment, void **owner) {
  attachment->kind = one_in(random, 2) ? POINTER_FREE : SCANNED;
  if (plan.has[FREEING] && one_in(random, 8))
    attachment->kind = UNCOLLECTABLE;
  attachment->words = choose_words(random);

  size_t size = attachment->words * sizeof(uintptr_t);
  if (attachment->kind == POINTER_FREE)
    *owner = GC_malloc_atomic(size);
  else if (attachment->kind == UNCOLLECTABLE)
    *owner = GC_malloc_uncollectable(size);
  else
    *owner = one_in(random, 4) ? GC_malloc_ignore_off_page(size) : GC_malloc(size);
  REQUIRE(*owner != NULL);
  if (attachment->kind != POINTER_FREE)
    require_cleared(*owner, size);
  fill(random, attachment, *owner);
}

static void resize(struct random *random, struct attachment *attachment, void **owner) {
  size_t words = choose_words(random);
  uintptr_t *buffer = GC_realloc(*owner, words * sizeof *buffer);
  REQUIRE(buffer != NULL);
  *owner = buffer;
  check_samples(attachment, buffer, words);
  if (attachment->kind != POINTER_FREE && words > attachment->words)
    require_cleared(buffer + attachment->words, (words - attachment->words) * sizeof *buffer);
  attachment->words = words;
  fill(random, attachment, buffer);
}

void change_attachment(struct random *random, struct attachment *attachment, void **owner) {
  check_attachment(attachment);
  if (attachment->kind == NO_ATTACHMENT) {
    attach(random, attachment, owner);
  } else if (plan.has[FREEING] && one_in(random, 2)) {
    resize(random, attachment, owner);
  } else {
    if (plan.has[FREEING])
      GC_free(*owner);
    *owner = NULL;
    attachment->kind = NO_ATTACHMENT;
  }
}
