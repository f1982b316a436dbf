// Loops: the primes below a million.
#include <stdio.h>

static char composite[1000000];

int main(void) {
  int count = 0;
  for (int i = 2; i < 1000000; i++) {
    if (composite[i]) continue;
    count++;
    for (int j = 2 * i; j < 1000000; j += i) composite[j] = 1;
  }
  printf("%d\n", count);
  return 0;
}
