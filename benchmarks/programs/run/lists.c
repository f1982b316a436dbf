// Heap structures: insertion into a sorted list.
#include <stdio.h>
#include <stdlib.h>

struct node {
  long key;
  struct node *next;
};

int main(void) {
  struct node *head = NULL;
  for (long i = 0; i < 2500; i++) {
    struct node **link = &head, *node = malloc(sizeof *node);
    node->key = i * 7919 % 10007;
    while (*link && (*link)->key < node->key) link = &(*link)->next;
    node->next = *link;
    *link = node;
  }
  long hash = 0;
  for (struct node *node = head; node; node = node->next) hash = (hash * 3 + node->key) % 1000003;
  printf("%ld\n", hash);
  return 0;
}
