// Loops that the vectorizer takes, and some that it turns down.
int outside(int);

static int square(int x) { return x * x; }

int with_call(int *a, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    sum += square(a[i]);
    a[i] = outside(sum);
  }
  return sum;
}

void dependent(int *a, int n) {
  for (int i = 1; i < n; i++) a[i] = a[i - 1] * 3 + a[i + 1];
}

void independent(float *restrict a, float *restrict b, int n) {
  for (int i = 0; i < n; i++) a[i] += b[i];
}

int short_lived(int *a) {
  int sum = 0;
  for (int i = 0; i < 3; i++) sum += a[i];
  for (int i = 0; i < a[9]; i++) {}
  return sum;
}
