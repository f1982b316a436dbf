// Builds, walks and frees many binary trees, beside one that lives on.
#include <stdio.h>
#include <stdlib.h>

typedef struct tree {
  struct tree *left, *right;
} tree;

static tree *build(int depth) {
  tree *node = malloc(sizeof *node);
  node->left = depth ? build(depth - 1) : NULL;
  node->right = depth ? build(depth - 1) : NULL;
  return node;
}

static long count(const tree *node) { return node ? 1 + count(node->left) + count(node->right) : 0; }

static void destroy(tree *node) {
  if (!node) return;
  destroy(node->left);
  destroy(node->right);
  free(node);
}

int main(void) {
  tree *lasting = build(18);
  long total = 0;
  for (int depth = 6; depth <= 18; depth += 4)
    for (int round = 0; round < 1 << (24 - depth); round++) {
      tree *passing = build(depth);
      total += count(passing);
      destroy(passing);
    }
  printf("%ld %ld\n", total, count(lasting));
  destroy(lasting);
  return 0;
}
