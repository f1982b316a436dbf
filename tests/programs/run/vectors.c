// Vectors as people write them, and loops that the optimizer turns into vectors and intrinsics.
#include <stdatomic.h>
#include <stdio.h>

#define APART __attribute__((noinline))
enum { N = 67 };
typedef int ints __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(16)));
typedef unsigned char chars __attribute__((vector_size(16)));

int a[N], b[N];
unsigned char small[N];
float real[N];

APART static int greatest(void) { int m = 0; for (int i = 0; i < N; i++) m = a[i] > m ? a[i] : m; return m; }
APART static int matches(void) { int n = 0; for (int i = 0; i < N; i++) n += a[i] > b[i]; return n; }
APART static int any(void) { int f = 0; for (int i = 0; i < N; i++) f |= small[i] == 9; return f; }
APART static void masked(void) { for (int i = 0; i < N; i++) if (a[i] & 1) b[i] = a[N - 1 - i]; }
APART static void gathered(void) { for (int i = 0; i < N; i++) real[i] = a[small[i] & 63] * 0.5f; }
APART static void saturate(void) {
  for (int i = 0; i < N; i++) small[i] = small[i] + 200 > 255 ? 255 : small[i] + 200;
}
APART static unsigned mix(unsigned x, int n) {
  x = x << (n & 31) | x >> (-n & 31);
  return __builtin_bswap32(x) + __builtin_popcount(x) + __builtin_clz(x | 1) + __builtin_ffs(x);
}

int main(void) {
  for (int i = 0; i < N; i++) a[i] = i * i % 31 - 9, b[i] = i - 30, small[i] = i * 9;
  printf("%d %d %d\n", greatest(), matches(), any());
  masked();
  gathered();
  saturate();
  unsigned hash = 1;
  for (int i = 0; i < N; i++) hash = mix(hash + b[i] + small[i] + (int)real[i], i);
  printf("%u\n", hash);

  volatile ints x = {1, -2, 3, -4}, y = {5, 6, -7, 8};
  ints less = x < y, mixed = __builtin_shufflevector(x, y, 7, 0, -1, 2), sum = x * y / 2 + (y >> 1);
  floats half = __builtin_convertvector(sum, floats) / 2;
  chars pieces = (chars)sum;
  printf("%d %d %d %g %d %d\n", less[2], mixed[0], mixed[3], half[1], pieces[4],
         __builtin_reduce_add(sum));

  static atomic_int counter = 5;
  int expected = 4, product;
  atomic_fetch_add(&counter, 3);
  atomic_thread_fence(memory_order_seq_cst);
  int first = atomic_compare_exchange_strong(&counter, &expected, 1);
  int second = atomic_compare_exchange_weak(&counter, &expected, 2);
  printf("%d %d %d ", first, second, atomic_exchange(&counter, 9));
  printf("%d %d\n", atomic_fetch_xor(&counter, 3), __builtin_mul_overflow(a[6], 1 << 30, &product));
}
