// A search tree. The recursive functions are cloned, and the clones call themselves.
#include <stdio.h>
#include <stdlib.h>

struct tree {
  struct tree *left, *right;
  unsigned key;
};

static struct tree *insert(struct tree *tree, unsigned key) {
  if (!tree) {
    tree = calloc(1, sizeof *tree);
    tree->key = key;
  } else if (key < tree->key) {
    tree->left = insert(tree->left, key);
  } else if (key > tree->key) {
    tree->right = insert(tree->right, key);
  }
  return tree;
}

static int height(const struct tree *tree) {
  if (!tree) return 0;
  int left = height(tree->left), right = height(tree->right);
  return 1 + (left > right ? left : right);
}

static void destroy(struct tree *tree) {
  if (!tree) return;
  destroy(tree->left);
  destroy(tree->right);
  free(tree);
}

int main(void) {
  struct tree *tree = NULL;
  for (unsigned i = 1; i <= 1000; i++) tree = insert(tree, i * 2654435761u >> 16);
  printf("height %d\n", height(tree));
  destroy(tree);
  return 0;
}
