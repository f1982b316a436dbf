// Three lists grow in step, so malloc interleaves their nodes. Then each is walked by itself.
#include <stdio.h>
#include <stdlib.h>

typedef struct node {
  struct node *next;
  long value;
} node;

static node *push(node *list, long value) {
  node *head = malloc(sizeof *head);
  *head = (node){list, value};
  return head;
}

static long step(node *list) {
  long sum = 0;
  for (; list; list = list->next) sum += list->value++;
  return sum;
}

static void destroy(node *list) {
  for (node *next; list; list = next) {
    next = list->next;
    free(list);
  }
}

int main(void) {
  node *xs = NULL, *ys = NULL, *zs = NULL;
  for (long i = 0; i < 400000; i++) xs = push(xs, i), ys = push(ys, i % 7), zs = push(zs, -i / 2);
  long total = 0;
  for (int round = 0; round < 400; round++) total += step(xs) + step(ys) + step(zs);
  printf("%ld\n", total);
  destroy(xs), destroy(ys), destroy(zs);
  return 0;
}
