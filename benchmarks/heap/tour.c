// Cities in a k-d tree of 56-byte nodes. A tour is made by merging those of the two halves.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

typedef struct city {
  int count;
  double x, y;
  struct city *left, *right, *next, *previous;
} city;

city *settle(int count, double x, double y, double width, double height) {
  if (!count) return NULL;
  city *c = malloc(sizeof *c);
  *c = (city){count, x + width * fraction(), y + height * fraction()};
  int is_wide = width > height;
  if (is_wide) width /= 2;
  else height /= 2;
  c->left = settle(count / 2, x, y, width, height);
  c->right = settle((count - 1) / 2, x + is_wide * width, y + !is_wide * height, width, height);
  return c;
}

double gap(city *a, city *b) { return fabs(a->x - b->x) + fabs(a->y - b->y); }

// Opens the ring where it is nearest to the city, and puts it in the city's own.
void splice(city *c, city *ring) {
  city *best = ring;
  double least = gap(c, ring);
  for (city *at = ring->next; at != ring; at = at->next)
    if (gap(c, at) < least) least = gap(c, best = at);
  city *last = best->previous;
  last->next = c->next, c->next->previous = last;
  c->next = best, best->previous = c;
}

city *tour(city *c) {
  c->next = c->previous = c;
  if (c->left) splice(c, tour(c->left));
  if (c->right) splice(c, tour(c->right));
  return c;
}

int main(void) {
  city *root = settle(1000000, 0, 0, 1, 1), *at = root;
  double length = 0;
  for (int round = 0; round < 15; round++) {
    tour(root);
    do length += gap(at, at->next);
    while ((at = at->next) != root);
  }
  printf("%.3f\n", length);
  return 0;
}
