/* A desk calculator's decimal numbers, in old C: counted references, sizes that vary, and
   tentative definitions, which are common symbols. */
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

#define REGISTERS 20000

struct number {
  int references, length;
  char digits[1];
};

struct number *registers[REGISTERS];

struct number *make(length) int length; {
  struct number *n = malloc(sizeof *n + length);
  n->references = 1, n->length = length;
  return n;
}

void assign(index, n) int index; struct number *n; {
  struct number *old = registers[index];
  registers[index] = n;
  if (old && !--old->references) free(old);
}

struct number *add(a, b, length) struct number *a, *b; int length; {
  struct number *sum = make(length);
  int i, carry = 1;
  for (i = 0; i < length; i++) {
    carry += (i < a->length ? a->digits[i] : 0) + (i < b->length ? b->digits[i] : 0);
    sum->digits[i] = carry > 9 ? carry - 10 : carry;
    carry = carry > 9;
  }
  return sum;
}

int main() {
  long step, check = 0;
  for (step = 0; step < REGISTERS; step++) assign((int)step, make(0));
  for (step = 0; step < 30000000; step++) {
    struct number *a = registers[below(REGISTERS)], *b = registers[below(REGISTERS)];
    if (step % 8) a = add(a, b, 1 + (int)below(step % 7 ? 12 : 100)), check += a->digits[0];
    else a->references++;
    assign((int)below(REGISTERS), a);
  }
  printf("%ld\n", check);
  return 0;
}
