// A list that main builds, reverses and frees through helpers. main owns its pool.
#include <stdio.h>
#include <stdlib.h>

struct node {
  int value;
  struct node *next;
};

static struct node *push(struct node *list, int value) {
  struct node *node = malloc(sizeof *node);
  node->value = value;
  node->next = list;
  return node;
}

static struct node *reverse(struct node *list) {
  struct node *reversed = NULL;
  while (list) {
    struct node *next = list->next;
    list->next = reversed;
    reversed = list;
    list = next;
  }
  return reversed;
}

static void destroy(struct node *list) {
  while (list) {
    struct node *next = list->next;
    free(list);
    list = next;
  }
}

int main(void) {
  struct node *list = NULL;
  for (int i = 1; i <= 1000; i++) list = push(list, i * i);
  list = reverse(list);
  long sum = 0;
  for (struct node *node = list; node; node = node->next) sum += node->value;
  printf("first %d, sum %ld\n", list->value, sum);
  destroy(list);
  return 0;
}
