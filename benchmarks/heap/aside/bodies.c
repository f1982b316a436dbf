// Gravity by Barnes and Hut's method. Each step builds an octree, walks it and frees it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../random.h"

typedef struct body {
  double at[3], speed[3];
  struct body *next;
} body;

typedef struct cell {
  double mass, moment[3];
  body *only;
  struct cell *parts[8];
} cell;

cell *insert(cell *c, body *b, double scale) {
  if (!c) c = calloc(1, sizeof *c), c->only = b;
  body *sinking[] = {c->mass ? c->only : NULL, c->mass ? b : NULL};
  for (int i = 0; i < 2; i++) {
    if (!sinking[i]) continue;
    int part = 0;
    for (int k = 0; k < 3; k++) part = 2 * part + ((long)(sinking[i]->at[k] * scale) & 1);
    c->only = NULL, c->parts[part] = insert(c->parts[part], sinking[i], 2 * scale);
  }
  c->mass++;
  for (int k = 0; k < 3; k++) c->moment[k] += b->at[k];
  return c;
}

void attract(cell *c, body *b, double size) {
  double to[3], square = 1e-6;
  for (int k = 0; k < 3; k++) to[k] = c->moment[k] / c->mass - b->at[k], square += to[k] * to[k];
  if (c->only || size * size < square) {
    for (int k = 0; k < 3; k++) b->speed[k] += 1e-9 * c->mass * to[k] / (square * sqrt(square));
    return;
  }
  for (int i = 0; i < 8; i++)
    if (c->parts[i]) attract(c->parts[i], b, size / 2);
}

void fell(cell *c) {
  for (int i = 0; i < 8; i++)
    if (c->parts[i]) fell(c->parts[i]);
  free(c);
}

int main(void) {
  body *all = NULL;
  for (int i = 0; i < 100000; i++) {
    body *b = malloc(sizeof *b);
    *b = (body){{fraction() + .5, fraction() + .5, fraction() + .5}, {0}, all};
    all = b;
  }
  for (int step = 0; step < 6; step++) {
    cell *root = NULL;
    for (body *b = all; b; b = b->next) root = insert(root, b, 1);
    for (body *b = all; b; b = b->next) attract(root, b, 2);
    for (body *b = all; b; b = b->next)
      for (int k = 0; k < 3; k++) b->at[k] += b->speed[k];
    fell(root);
  }
  printf("%.9f\n", all->at[0]);
  return 0;
}
