// Two sets of cells that update each other through adjacency arrays of many lengths.
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum { CELLS = 40000 };

typedef struct cell {
  double value, *weights;
  struct cell *next, **sources;
  int degree;
} cell;

cell **make_side(void) {
  cell **side = malloc(CELLS * sizeof *side);
  for (int i = 0; i < CELLS; i++) {
    side[i] = calloc(1, sizeof(cell));
    side[i]->value = fraction();
    if (i) side[i - 1]->next = side[i];
  }
  return side;
}

void wire(cell *c, cell **others) {
  for (; c; c = c->next) {
    c->degree = 4 + below(below(16) ? 40 : 400);
    c->sources = malloc(c->degree * sizeof *c->sources);
    c->weights = malloc(c->degree * sizeof *c->weights);
    for (int i = 0; i < c->degree; i++)
      c->sources[i] = others[below(CELLS)], c->weights[i] = fraction() / c->degree;
  }
}

void relax(cell *c) {
  for (; c; c = c->next) {
    double pull = 0;
    for (int i = 0; i < c->degree; i++) pull += c->weights[i] * c->sources[i]->value;
    c->value = 1 - pull;
  }
}

int main(void) {
  cell **even = make_side(), **odd = make_side();
  wire(even[0], odd), wire(odd[0], even);
  for (int step = 0; step < 300; step++) relax(even[0]), relax(odd[0]);
  printf("%.6f\n", even[7]->value);
  return 0;
}
