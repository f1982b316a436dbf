// A comment such as `// @name` marks a line for a breakpoint.
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

struct node { int value; struct node *next; };
struct span { int low, high, seen; };

int rounds = 3;

APART void show(int number) { printf("%d\n", number); }
APART int twice(int x) { return 2 * x; }
APART void widen(struct span *span, int by) { span->high += by; span->seen++; }

static inline int squared(int side) {
  int area = side * side;
  show(area); // @inlined
  return area + side;
}

APART int fold(int (*step)(int), int count) {
  static int calls = 40;
  int total = 100;
  for (int i = 0; i < count; i++) {
    int term = step(i) + squared(i + 2);
    calls++;
    show(term); // @fold
    total += term;
  }
  show(total); // @folded
  return total + calls;
}

APART static struct node *push(struct node *rest, int value) {
  struct node *made = malloc(sizeof *made);
  made->value = value;
  made->next = rest;
  show(value); // @push
  return made;
}

APART struct node *spread(int (*step)(int), int count) {
  int steps[count];
  for (int i = 0; i < count; i++) steps[i] = step(i);
  show(steps[1]); // @spread
  struct node *made = malloc(sizeof *made);
  made->value = steps[count - 1];
  return made;
}

APART int grid(int size) {
  int cells[size];
  struct span span = {1, 2, 0};
  for (int row = 0; row < size; row++) {
    cells[row] = size;
    for (int column = 0; column < size; column++) {
      cells[row] += column;
      widen(&span, cells[row]);
      show(row + column); // @grid
    }
    span.low += row;
  }
  show(span.high); // @filled
  return cells[size - 1] + span.low;
}

int main(void) {
  struct node *list = NULL;
  for (int i = 0; i < rounds; i++) list = push(list, 10 + i);
  while (list) {
    struct node *next = list->next;
    show(list->value);
    free(list);
    list = next;
  }
  show(fold(twice, rounds));
  show(grid(rounds));
  struct node *last = spread(twice, rounds);
  show(last->value);
  free(last);
}
