// A gather with three checks an iteration, and `ROUNDS` of arithmetic on what it loads.
// Prints the nanoseconds that an iteration takes in loops of the given length.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "checks.h"

#ifdef UNCHECKED
#define poolcheck(...)
#define boundscheck(...)
#endif

enum { SIZE = 4096, ITERATIONS = 500000 };
static irls_pool pool;

__attribute__((noinline)) unsigned long gather(unsigned long *values, int *order, long length) {
  unsigned long hash = 0;
  for (long i = 0; i < length; i++) {
    int *index = &order[i % SIZE];
    poolcheck(&pool, index);
    unsigned long *value = &values[*index];
    boundscheck(&pool, values, value);
    poolcheck(&pool, value);
    hash += *value;
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
  }
  return hash;
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

int main(int argc, char **argv) {
  static unsigned long values[SIZE];
  static int order[SIZE];
  for (int i = 0; i < SIZE; i++) values[i] = i, order[i] = i * 37 % SIZE;
  poolregister(&pool, values, sizeof values);
  poolregister(&pool, order, sizeof order);
  long length = atol(argv[1]);
  unsigned long total = 0;
  double start = now();
  for (long done = 0; done < ITERATIONS; done += length) {
    values[0] = done;  // So that no call can be left out.
    total += gather(values, order, length);
  }
  printf("%f %lu\n", (now() - start) / ITERATIONS, total);
}
