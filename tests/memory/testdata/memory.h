/* What the programs of this folder share. */
#ifndef MEMORY_H
#define MEMORY_H

#include "support/support.h"

#include <tansu.h>
#include <time.h>

/* An object takes 64 bytes of heap, and a chain a MiB. */
struct link {
  struct link *next;
  size_t number, filler[5];
};

enum { LINK_SLOT = 64, CHAIN_LENGTH = MIB / LINK_SLOT, MOST_CHAINS = 1024 };

/* Many short chains, so that a stray word keeps little. */
static struct link *volatile chains[MOST_CHAINS];

static NOINLINE UNUSED void build_chain(size_t chain) {
  chains[chain] = NULL;
  for (size_t i = 0; i < CHAIN_LENGTH; i++) {
    struct link *link = GC_malloc(sizeof *link);
    CHECK(link != NULL && link->number == 0 && link->filler[4] == 0);
    *link = (struct link){chains[chain], i, {[4] = ~i}};
    chains[chain] = link;
  }
}

static UNUSED void build_chains(size_t size) {
  for (size_t chain = 0; chain < size / MIB; chain++)
    build_chain(chain);
}

/* Leaves one link in every so many. */
static NOINLINE UNUSED void thin_chains(size_t step) {
  for (size_t chain = 0; chain < MOST_CHAINS; chain++) {
    for (struct link *link = chains[chain]; link != NULL; link = link->next)
      for (size_t i = 1; i < step && link->next != NULL; i++)
        link->next = link->next->next;
  }
}

static NOINLINE UNUSED void check_chain(size_t chain, size_t step) {
  size_t count = 0;
  for (struct link *link = chains[chain]; link != NULL; link = link->next, count++)
    CHECK(link->number == CHAIN_LENGTH - 1 - count * step && link->filler[4] == ~link->number);
  CHECK_EQ(count, (CHAIN_LENGTH + step - 1) / step);
}

static UNUSED void check_chains(size_t size, size_t step) {
  for (size_t chain = 0; chain < size / MIB; chain++)
    check_chain(chain, step);
}

static NOINLINE UNUSED void drop_chains_from(size_t first) {
  for (size_t chain = first; chain < MOST_CHAINS; chain++)
    chains[chain] = NULL;
  clear_stack();
}

static UNUSED void collect_thrice(void) {
  for (int i = 0; i < 3; i++)
    collect();
}

static UNUSED size_t major_collections(void) {
  return tansu_collections(TANSU_FULL) + tansu_collections(TANSU_CONCURRENT);
}

static UNUSED long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static UNUSED void skip_for(const char *reason) {
  printf("skipped: %s\n", reason);
  exit(0);
}

#endif
