// Dijkstra's algorithm with a Fibonacci heap, on a graph whose edges are in lists.
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum { VERTICES = 60000, EDGES = 400000 };

typedef struct edge {
  struct edge *next;
  struct vertex *to;
  int length;
} edge;

typedef struct vertex {
  edge *edges;
  struct item *queued;
  int round;
} vertex;

typedef struct item {
  struct item *parent, *child, *left, *right;
  vertex *of;
  long key;
  int rank, is_marked;
} item;

item *least;

void join(item **ring, item *it) {
  if (!*ring) *ring = it->left = it->right = it;
  else it->left = *ring, it->right = (*ring)->right, it->left->right = it->right->left = it;
}

void part(item **ring, item *it) {
  it->left->right = it->right, it->right->left = it->left;
  if (*ring == it) *ring = it->right == it ? NULL : it->right;
}

void make_root(item *it) {
  it->parent = NULL, it->is_marked = 0;
  join(&least, it);
  if (it->key < least->key) least = it;
}

void lower(item *it, long key) {
  it->key = key;
  if (!it->parent && key < least->key) least = it;
  if (!it->parent || it->parent->key <= key) return;
  for (item *parent; (parent = it->parent); it = parent) {
    part(&parent->child, it), parent->rank--, make_root(it);
    if (!parent->is_marked++) break;
  }
}

void remove_least(void) {
  item *gone = least, *ranked[40] = {0}, *it;
  part(&least, gone);
  while ((it = gone->child)) part(&gone->child, it), join(&least, it);
  while ((it = least)) {
    part(&least, it);
    for (item *other; (other = ranked[it->rank]); it->rank++) {
      ranked[it->rank] = NULL;
      item *loser = other->key < it->key ? it : other;
      it = loser == it ? other : it;
      loser->parent = it, join(&it->child, loser);
    }
    ranked[it->rank] = it;
  }
  for (int rank = 0; rank < 40; rank++)
    if (ranked[rank]) make_root(ranked[rank]);
  gone->of->queued = NULL;
  free(gone);
}

void reach(vertex *v, long distance, int round) {
  if (v->round != round) {
    v->round = round, v->queued = malloc(sizeof(item));
    *v->queued = (item){.of = v, .key = distance};
    make_root(v->queued);
  } else if (v->queued && distance < v->queued->key) {
    lower(v->queued, distance);
  }
}

int main(void) {
  static vertex *all[VERTICES];
  for (int i = 0; i < VERTICES; i++) all[i] = calloc(1, sizeof(vertex));
  for (int i = 0; i < EDGES; i++) {
    vertex *from = all[below(VERTICES)];
    edge *e = malloc(sizeof *e);
    *e = (edge){from->edges, all[below(VERTICES)], 1 + below(1000)};
    from->edges = e;
  }
  long total = 0;
  for (int round = 1; round <= 40; round++) {
    for (reach(all[round], 0, round); least;) {
      vertex *v = least->of;
      long distance = least->key;
      remove_least(), total += distance;
      for (edge *e = v->edges; e; e = e->next) reach(e->to, distance + e->length, round);
    }
  }
  printf("%ld\n", total);
  return 0;
}
