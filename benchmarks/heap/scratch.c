// A function with a short list of its own, called very often: each call makes and ends a pool.
#include <stdio.h>
#include <stdlib.h>

typedef struct digit {
  struct digit *next;
  int value;
} digit;

__attribute__((noinline)) static long weigh(unsigned number) {
  digit *digits = NULL;
  for (; number; number /= 100) {
    digit *added = malloc(sizeof *added);
    *added = (digit){digits, number % 100};
    digits = added;
  }
  long sum = 0;
  for (digit *next; digits; digits = next) {
    sum = 3 * sum + digits->value;
    next = digits->next;
    free(digits);
  }
  return sum;
}

int main(void) {
  long total = 0;
  for (unsigned number = 0; number < 60000000; number++) total += weigh(number);
  printf("%ld\n", total);
  return 0;
}
