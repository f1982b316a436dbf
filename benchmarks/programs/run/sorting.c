// Loops and recursion: quicksort of pseudo-random numbers.
#include <stdio.h>
#include <stdlib.h>

static void swap(int *a, int *b) {
  int kept = *a;
  *a = *b;
  *b = kept;
}

static void sort(int *numbers, int count) {
  if (count < 2) return;
  int below = 0;
  for (int i = 1; i < count; i++)
    if (numbers[i] < numbers[0]) swap(&numbers[++below], &numbers[i]);
  swap(&numbers[0], &numbers[below]);
  sort(numbers, below);
  sort(numbers + below + 1, count - below - 1);
}

int main(void) {
  int count = 50000, *numbers = malloc(count * sizeof *numbers);
  unsigned seed = 1;
  for (int i = 0; i < count; i++) numbers[i] = (seed = seed * 1103515245 + 12345) >> 8;
  sort(numbers, count);
  printf("%d\n", numbers[count / 2]);
  return 0;
}
