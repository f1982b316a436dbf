// A table that counts words, held by a global. Its buckets, entries and keys get global pools.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
  struct entry *next;
  char *key;
  int count;
};

static struct entry **buckets;
static unsigned capacity, size;

static unsigned hash(const char *key) {
  unsigned hash = 5381;
  while (*key) hash = hash * 33 + *key++;
  return hash;
}

static void link_entry(struct entry *entry) {
  unsigned index = hash(entry->key) % capacity;
  entry->next = buckets[index];
  buckets[index] = entry;
}

static void grow(void) {
  struct entry **old = buckets;
  unsigned old_capacity = capacity;
  capacity = 2 * capacity + 7;
  buckets = calloc(capacity, sizeof *buckets);
  for (unsigned i = 0; i < old_capacity; i++)
    for (struct entry *entry = old[i], *next; entry; entry = next) {
      next = entry->next;
      link_entry(entry);
    }
  free(old);
}

static int count(const char *key) {
  if (size == capacity) grow();
  for (struct entry *entry = buckets[hash(key) % capacity]; entry; entry = entry->next)
    if (strcmp(entry->key, key) == 0) return ++entry->count;
  struct entry *entry = malloc(sizeof *entry);
  entry->key = strcpy(malloc(strlen(key) + 1), key);
  link_entry(entry);
  size++;
  return entry->count = 1;
}

static void clear(void) {
  for (unsigned i = 0; i < capacity; i++)
    for (struct entry *entry = buckets[i], *next; entry; entry = next) {
      next = entry->next;
      free(entry->key);
      free(entry);
    }
  free(buckets);
}

int main(void) {
  int most = 0;
  for (int i = 0; i < 3000; i++) {
    char word[16];
    snprintf(word, sizeof word, "w%d", i * i % 701);
    int seen = count(word);
    if (seen > most) most = seen;
  }
  printf("%u words, at most %d times\n", size, most);
  clear();
  return 0;
}
