// Loops: a product of matrices of doubles, and a hash of it.
#include <stdio.h>
#include <stdlib.h>

enum { N = 90 };

int main(void) {
  double (*a)[N] = malloc(sizeof(double[N][N])), (*b)[N] = calloc(N, sizeof(double[N]));
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = (i * 7 + j) % 13;
  unsigned hash = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      for (int k = 0; k < N; k++) {
        double product = a[i][k] * a[k][j];  // Apart, for `lli` cannot interpret `llvm.fmuladd`.
        b[i][j] += product;
      }
      hash = hash * 31 + (unsigned)b[i][j];
    }
  printf("%u\n", hash);
  return 0;
}
