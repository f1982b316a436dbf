/* Splits a circuit in two by moving parts while that cuts fewer nets. Old C, with its lists of
   16-byte cells in common symbols. */
#include <stdio.h>
#include <stdlib.h>

#include "../random.h"

#define PARTS 50000
#define NETS 60000

struct cell {
  struct cell *next;
  long index;
};

struct cell *nets_of[PARTS], *parts_of[NETS];
char side[PARTS];

void push(list, index) struct cell **list; long index; {
  struct cell *c = (struct cell *)malloc(sizeof *c);
  c->next = *list, c->index = index;
  *list = c;
}

int gain(part) long part; {
  struct cell *net, *other;
  int total = 0;
  for (net = nets_of[part]; net; net = net->next)
    for (other = parts_of[net->index]; other; other = other->next)
      if (other->index != part) total += side[other->index] == side[part] ? -1 : 1;
  return total;
}

int main() {
  long net, part, pins, pass, moves = 0;
  for (net = 0; net < NETS; net++)
    for (pins = 2 + below(6); pins--;) {
      part = below(PARTS), side[part] = below(2);
      push(&parts_of[net], part), push(&nets_of[part], net);
    }
  for (pass = 0; pass < 120; pass++)
    for (part = 0; part < PARTS; part++)
      if (gain(part) >= 0) side[part] ^= 1, moves++;
  printf("%ld\n", moves);
  return 0;
}
