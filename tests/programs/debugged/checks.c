// A comment such as `// @name` marks a line for a breakpoint.
void poolcheck(void *pool, void *address);

int count = 3, numbers[8];

__attribute__((noinline)) void fill(void *pool, int *restrict cells, long size) {
  for (long i = 0; i < size; i++) {
    poolcheck(pool, &cells[i]); // @check
    cells[i] = 5;
  }
}

int main(void) { fill(0, numbers, count); }
