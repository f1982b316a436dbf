// One malloc, two structures: the lists never share a node, so each gets a pool of its own.
#include <stdio.h>
#include <stdlib.h>

struct node {
  int value;
  struct node *next;
};

__attribute__((noinline)) static struct node *multiples(int step, int count) {
  struct node *list = NULL;
  while (count > 0) {
    struct node *node = malloc(sizeof *node);
    node->value = step * count--;
    node->next = list;
    list = node;
  }
  return list;
}

__attribute__((noinline)) static long consume(struct node *list) {
  long sum = 0;
  while (list) {
    struct node *next = list->next;
    sum += list->value;
    free(list);
    list = next;
  }
  return sum;
}

int main(void) {
  struct node *twos = multiples(2, 500), *threes = multiples(3, 400);
  printf("%ld ", consume(twos));
  printf("%ld\n", consume(threes));
  return 0;
}
