// Heap structures: build, walk and free binary trees.
#include <stdio.h>
#include <stdlib.h>

struct tree {
  struct tree *left, *right;
  int value;
};

static struct tree *build(int depth) {
  if (depth == 0) return NULL;
  struct tree *node = malloc(sizeof *node);
  node->left = build(depth - 1);
  node->right = build(depth - 1);
  node->value = depth;
  return node;
}

static int sum(struct tree *node) {
  return node ? node->value + sum(node->left) + sum(node->right) : 0;
}

static void destroy(struct tree *node) {
  if (!node) return;
  destroy(node->left);
  destroy(node->right);
  free(node);
}

int main(void) {
  int total = 0;
  for (int round = 0; round < 8; round++) {
    struct tree *root = build(15);
    total += sum(root);
    destroy(root);
  }
  printf("%d\n", total);
  return 0;
}
