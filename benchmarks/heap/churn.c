// An event queue, as a skew heap: every step frees one node and allocates another. glibc serves
// this from its thread cache, and the nodes end up in no order under either allocator.
#include <stdio.h>
#include <stdlib.h>

typedef struct event {
  struct event *left, *right;
  unsigned long time;
} event;

static event *merge(event *one, event *other) {
  if (!one || !other) return one ? one : other;
  if (other->time < one->time) return merge(other, one);
  event *merged = merge(one->right, other);
  one->right = one->left;
  one->left = merged;
  return one;
}

static event *schedule(event *queue, unsigned long time) {
  event *added = malloc(sizeof *added);
  *added = (event){NULL, NULL, time};
  return merge(queue, added);
}

int main(void) {
  event *queue = NULL;
  unsigned long state = 1, now = 0;
  for (int i = 0; i < 200; i++) queue = schedule(queue, i);
  for (long steps = 0; queue; steps++) {
    event *first = queue;
    now = first->time;
    queue = merge(first->left, first->right);
    free(first);
    state = state * 6364136223846793005u + 1442695040888963407u;
    if (steps < 20000000) queue = schedule(queue, now + (state >> 50));
  }
  printf("%lu\n", now);
  return 0;
}
