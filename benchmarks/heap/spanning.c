// Prim's algorithm on a complete graph. Each vertex keeps its distances in a hash table, whose
// entries come from the program's own chunk allocator and whose hash is called through a pointer.
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum { VERTICES = 1400, BUCKETS = 350, CHUNK = 1 << 15 };

typedef struct entry {
  long key, distance;
  struct entry *next;
} entry;

typedef struct {
  entry **buckets;
  int (*hash)(long);
  long nearest;
} vertex;

char *chunk;
int chunk_left;

void *carve(int bytes) {
  if (bytes > chunk_left) chunk = calloc(1, chunk_left = CHUNK);
  chunk_left -= bytes, chunk += bytes;
  return chunk - bytes;
}

int spread(long key) { return key % BUCKETS; }

long distance(vertex *from, long to) {
  entry *e = from->buckets[from->hash(to)];
  while (e->key != to) e = e->next;
  return e->distance;
}

long span(vertex *all, long added) {
  long total = 0;
  for (int i = 0; i < VERTICES; i++) all[i].nearest = 1 << 30;
  for (int round = 1; round < VERTICES; round++) {
    long best = -1;
    all[added].nearest = -1;
    for (int i = 0; i < VERTICES; i++) {
      if (all[i].nearest < 0) continue;
      long d = distance(&all[i], added);
      if (d < all[i].nearest) all[i].nearest = d;
      if (best < 0 || all[i].nearest < all[best].nearest) best = i;
    }
    total += all[added = best].nearest;
  }
  return total;
}

int main(void) {
  vertex *all = malloc(VERTICES * sizeof *all);
  for (vertex *v = all; v < all + VERTICES; v++) {
    *v = (vertex){carve(BUCKETS * sizeof(entry *)), spread};
    for (long to = 0; to < VERTICES; to++) {
      entry *e = carve(sizeof *e), **bucket = &v->buckets[v->hash(to)];
      *e = (entry){to, below(5000), *bucket};
      *bucket = e;
    }
  }
  long total = 0;
  for (int start = 0; start < 30; start++) total += span(all, start);
  printf("%ld\n", total);
  return 0;
}
