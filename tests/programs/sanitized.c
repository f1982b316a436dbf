// Loops for AddressSanitizer. The argument says how many of the 100 elements to visit.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void scatter(int *restrict to, const long *order, int n) {
  for (int i = 0; i < n; i++) to[order[i]] = i;
}

__attribute__((noinline)) long sum(const int *from, int n) {
  long total = 0;
  for (int i = 0; i < n; i++) total += from[i] * i;
  return total;
}

// Unchecked, because the stack is somewhere else in each run.
__attribute__((noinline, no_sanitize("address"))) int count_in(char **argv) { return atoi(argv[1]); }

int main(int argc, char **argv) {
  int *numbers = calloc(100, sizeof *numbers);
  long *order = calloc(100, sizeof *order);
  for (int i = 0; i < 100; i++) order[i] = i * 7 % 100;
  scatter(numbers, order, 100);
  printf("%ld\n", sum(numbers, count_in(argv)));
  free(numbers);
  free(order);
}
