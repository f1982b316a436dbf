// A complete binary tree of 24-byte nodes, built once and added up many times.
#include <stdio.h>
#include <stdlib.h>

typedef struct tree {
  int value;
  struct tree *left, *right;
} tree;

tree *grow(int depth) {
  if (!depth) return NULL;
  tree *made = malloc(sizeof *made);
  made->value = depth;
  made->left = grow(depth - 1);
  made->right = grow(depth - 1);
  return made;
}

long sum(tree *t) { return t ? sum(t->left) + sum(t->right) + t->value : 0; }

int main(void) {
  tree *root = grow(21);
  long total = 0;
  for (int round = 0; round < 250; round++) root->value++, total += sum(root);
  printf("%ld\n", total);
  return 0;
}
