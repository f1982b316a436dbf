// A tree that is sorted by swapping subtrees and values, one way and then the other.
#include <stdio.h>
#include <stdlib.h>

#include "../random.h"

typedef struct node {
  int value;
  struct node *sides[2];
} node;

node *grow(int depth) {
  if (!depth) return NULL;
  node *n = malloc(sizeof *n);
  n->value = below(1 << 30);
  for (int i = 0; i < 2; i++) n->sides[i] = grow(depth - 1);
  return n;
}

static void exchange(int *a, int *b) {
  int kept = *a;
  *a = *b, *b = kept;
}

// A bitonic merge. The spare is the value that follows the tree's last.
void merge(node *root, int *spare, int down) {
  int side = (root->value > *spare) != down;
  if (side) exchange(&root->value, spare);
  for (node *a = root->sides[0], *b = root->sides[1]; a;) {
    int is_swapped = (a->value > b->value) != down;
    if (is_swapped) {
      node *kept = a->sides[side];
      a->sides[side] = b->sides[side], b->sides[side] = kept;
      exchange(&a->value, &b->value);
    }
    a = a->sides[side != is_swapped], b = b->sides[side != is_swapped];
  }
  if (root->sides[0]) merge(root->sides[0], &root->value, down), merge(root->sides[1], spare, down);
}

void sort(node *root, int *spare, int down) {
  if (root->sides[0]) sort(root->sides[0], &root->value, down), sort(root->sides[1], spare, !down);
  merge(root, spare, down);
}

int main(void) {
  node *root = grow(20);
  int spare = 5;
  for (int round = 0; round < 6; round++) {
    sort(root, &spare, round % 2);
    printf("%d %d\n", root->value, spare);
  }
  return 0;
}
