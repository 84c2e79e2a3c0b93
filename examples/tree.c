/* Allocates a few hundred megabytes of trees and frees none of them.
 *
 *     cc tree.c $(pkg-config --cflags --libs tansu) */
#include <gc.h>
#include <stdio.h>

struct tree {
  struct tree *left, *right;
};

static struct tree *grow(int depth) {
  struct tree *tree = GC_NEW(struct tree); /* already cleared */
  if (tree == NULL)
    GC_abort_on_oom();
  if (depth > 0) {
    tree->left = grow(depth - 1);
    tree->right = grow(depth - 1);
  }
  return tree;
}

static long count(const struct tree *tree) {
  return tree == NULL ? 0 : 1 + count(tree->left) + count(tree->right);
}

int main(void) {
  GC_INIT();

  struct tree *kept = grow(16);
  long dropped = 0;
  for (int i = 0; i < 1000; i++)
    dropped += count(grow(12));

  printf("kept %ld nodes and dropped %ld\n", count(kept), dropped);
  printf("memory was %s\n", GC_get_heap_size() < GC_get_total_bytes() / 2 ? "reused" : "not reused");
  return 0;
}
