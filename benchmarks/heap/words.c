// A chained hash table with keys of many sizes. A word that is there is removed, any other added.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
  struct entry *next;
  char *key;
} entry;

enum { BUCKETS = 1 << 17 };
static entry *buckets[BUCKETS];

static int toggle(const char *key, size_t length) {
  unsigned hash = 5381;
  for (size_t i = 0; i < length; i++) hash = hash * 33 + key[i];
  entry **link = &buckets[hash % BUCKETS];
  while (*link && strcmp((*link)->key, key) != 0) link = &(*link)->next;
  entry *found = *link;
  if (found) {
    *link = found->next;
    free(found->key);
    free(found);
    return -1;
  }
  entry *added = malloc(sizeof *added);
  *added = (entry){NULL, memcpy(malloc(length + 1), key, length + 1)};
  *link = added;
  return 1;
}

int main(void) {
  unsigned long state = 1;
  long size = 0;
  for (int i = 0; i < 12000000; i++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    unsigned word = (state >> 40) % 300000;
    char key[64];
    size_t length = 5 + word % 41;
    for (size_t at = 0; at < length; at++) key[at] = 'a' + (word >> at % 5 * 4 & 15);
    key[length] = 0;
    size += toggle(key, length);
  }
  printf("%ld\n", size);
  return 0;
}
