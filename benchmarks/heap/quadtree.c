// A picture of rings as a quadtree. Its outline is measured by finding each leaf's neighbours.
#include <stdio.h>
#include <stdlib.h>

enum { WHITE, BLACK, GREY };

typedef struct quad {
  int colour, corner;
  struct quad *parts[4], *parent;
} quad;

static long ring(long x, long y) { return (x * x + y * y) / 1500000; }

quad *draw(quad *parent, int corner, int x, int y, int size) {
  quad *q = malloc(sizeof *q);
  *q = (quad){ring(x, y) & 1, corner, {0}, parent};
  if (size > 1 && ring(x, y) != ring(x + size, y + size)) {
    q->colour = GREY, size /= 2;
    for (int i = 0; i < 4; i++) q->parts[i] = draw(q, i, x + i % 2 * size, y + i / 2 * size, size);
  }
  return q;
}

// The axis is a bit of the corner, and the side is that bit's value.
quad *neighbour(quad *q, int axis, int side) {
  if (!q->parent) return NULL;
  quad *above = (q->corner & axis) == side ? neighbour(q->parent, axis, side) : q->parent;
  return above && above->colour == GREY ? above->parts[q->corner ^ axis] : above;
}

long outline(quad *q, int size) {
  long length = 0;
  for (int i = 0; i < 4 && q->colour != WHITE; i++) {
    int axis = 1 + i / 2;
    quad *next = q->colour == BLACK ? neighbour(q, axis, i % 2 * axis) : NULL;
    if (q->colour == GREY) length += outline(q->parts[i], size / 2);
    else if (!next || next->colour == WHITE) length += size;
  }
  return length;
}

int main(void) {
  quad *picture = draw(NULL, 0, 0, 0, 8192);
  long total = 0;
  for (int round = 0; round < 30; round++) total += outline(picture, 8192 + round);
  printf("%ld\n", total);
  return 0;
}
