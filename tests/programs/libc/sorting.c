// qsort and bsearch, also with comparators that are no total order.
#include "random.h"

static int flaw;
static unsigned digest;

// The first byte of an element is its key, and the second tells equal keys apart.
static int compare(const void *one, const void *other) {
  const signed char *a = one, *b = other;
  digest = digest * 31 + a[1] * 64 + b[1];
  switch (flaw) {
  case 0: return *a > *b;
  case 1: return *a < *b ? -1 : 1;
  case 2: return *a >= *b ? -1 : 0;
  case 3: return (signed char)(*a * 40 - *b * 40);
  case 4: return below(3) - 1;
  case 5: return *a != *b ? *a - *b : (a > b) - (a < b);
  default: return *a - *b;
  }
}

static int compare_with(const void *one, const void *other, void *direction) {
  return *(int *)direction * compare(one, other);
}

static void run_case(void) {
  static const int sizes[] = {2, 3, 4, 8, 16, 40};
  _Alignas(8) signed char items[24 * 40], key[2] = {below(8), 0};
  int count = below(24), size = PICK(sizes), direction = -1;
  flaw = below(8);
  for (int i = 0; i < count; i++) items[i * size] = below(8), items[i * size + 1] = i;
  if (below(4)) qsort(items, count, size, compare);
  else qsort_r(items, count, size, compare_with, &direction);
  printf("flaw %d size %d comparisons %x:", flaw, size, digest);
  for (int i = 0; i < count; i++) printf(" %d/%d", items[i * size], items[i * size + 1]);
  flaw = -1;
  signed char *found = bsearch(key, items, count, size, compare);
  printf(" found %d", found ? found[1] : -1);
}
