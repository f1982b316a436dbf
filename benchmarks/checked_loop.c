// A gather with three checks an iteration, that feeds `CHAINS` hashes of `STEPS` steps each.
// Prints the nanoseconds that an iteration takes in loops of the given length, in the best batch.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "checks.h"

#ifdef UNCHECKED
#define poolcheck(...)
#define boundscheck(...)
#endif

enum { SIZE = 4096, ITERATIONS = 20000, BATCHES = 50 };
static irls_pool pool;

__attribute__((noinline)) unsigned long gather(unsigned long *values, int *order, long length) {
  unsigned long hashes[CHAINS] = {0}, total = 0;
  for (long i = 0; i < length; i++) {
    int *index = &order[i % SIZE];
    poolcheck(&pool, index);
    unsigned long *value = &values[*index];
    boundscheck(&pool, values, value);
    poolcheck(&pool, value);
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) {
      unsigned long hash = hashes[chain] + *value + chain;
#pragma unroll
      for (int step = 0; step < STEPS; step++) hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
      hashes[chain] = hash;
    }
  }
#pragma unroll
  for (int chain = 0; chain < CHAINS; chain++) total += hashes[chain];
  return total;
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
  double best = 1e9;
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = now();
    for (long done = 0; done < ITERATIONS; done += length) {
      values[0] = done;  // So that no call can be left out.
      total += gather(values, order, length);
    }
    double each = (now() - start) / ITERATIONS;
    if (each < best) best = each;
  }
  printf("%f %lu\n", best, total);
}
