// Each operation in each format, on edge values. A result is printed as its bytes.
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void bytes(const void *value, int count, int is_nan) {
  if (is_nan) printf("nan");  // Its sign and payload are not fixed.
  while (!is_nan && count--) printf("%02x", ((const unsigned char *)value)[count]);
  putchar(' ');
}

#define SHOW(T, size, expression)        \
  {                                      \
    volatile T result = (expression);    \
    T copy = result;                     \
    bytes(&copy, size, copy != copy);    \
  }

#define SWEEP(T, size, least, most)                                                            \
  {                                                                                            \
    static volatile T values[] = {0, -0.0, 1, -1.5, 0.1L, 3, 1000.25, least, most, INFINITY, NAN}; \
    enum { COUNT = sizeof values / sizeof *values };                                           \
    for (int i = 0; i < COUNT; i++) {                                                          \
      T a = values[i];                                                                         \
      SHOW(T, size, -a) SHOW(float, 4, a) SHOW(double, 8, a) SHOW(long double, 10, a)          \
      SHOW(__float128, 16, a) SHOW(_Float16, 2, a)                                             \
      if (a > -2000 && a < 2000) printf("%d %lld ", (int)a, (long long)a);                     \
      printf("%d%d%d\n", __builtin_isnormal(a), __builtin_isfinite(a), __builtin_isnan(a));    \
      for (int j = 0; j < COUNT; j++) {                                                        \
        T b = values[j];                                                                       \
        SHOW(T, size, a + b) SHOW(T, size, a - b) SHOW(T, size, a * b) SHOW(T, size, a / b)    \
        printf("%d%d%d%d%d\n", a < b, a >= b, a == b, a != b, __builtin_islessgreater(a, b));  \
      }                                                                                        \
    }                                                                                          \
    static volatile unsigned long long wholes[] = {2049, 16777217, (1ull << 53) + 1, -1ull,    \
                                                   (1ull << 60) + (1ull << 36) + 1};           \
    for (int i = 0; i < 5; i++) SHOW(T, size, wholes[i]) SHOW(T, size, (long long)wholes[4])   \
  }

#define FUNCTIONS(T, size, s)                                                                  \
  {                                                                                            \
    static volatile T values[] = {-0.0, 0.5, -2.5, 3.5, 1e10, -1e-3, INFINITY};                \
    for (int i = 0; i < 7; i++) {                                                              \
      T a = values[i], whole;                                                                  \
      int power = 0;                                                                           \
      SHOW(T, size, sqrt##s(a)) SHOW(T, size, floor##s(a)) SHOW(T, size, ceil##s(a))           \
      SHOW(T, size, round##s(a)) SHOW(T, size, rint##s(a)) SHOW(T, size, trunc##s(a))          \
      SHOW(T, size, fabs##s(a)) SHOW(T, size, copysign##s(2, a)) SHOW(T, size, fmod##s(a, 2))  \
      SHOW(T, size, fma##s(a, a, -1)) SHOW(T, size, fmin##s(a, 1)) SHOW(T, size, ldexp##s(a, -140)) \
      SHOW(T, size, frexp##s(a, &power)) SHOW(T, size, modf##s(a, &whole))                     \
      SHOW(T, size, nextafter##s(a, 1)) SHOW(T, size, __builtin_powi##s(a, -3))                \
      printf("%.5Lg %.5Lg %.5Lg\n", (long double)atan##s(a), (long double)exp##s(a),           \
             (long double)pow##s(a, 3));                                                       \
    }                                                                                          \
  }

int main(void) {
  SWEEP(_Float16, 2, 6e-8, 65504)
  SWEEP(float, 4, FLT_TRUE_MIN, FLT_MAX)
  SWEEP(double, 8, DBL_TRUE_MIN, DBL_MAX)
  SWEEP(long double, 10, LDBL_TRUE_MIN, LDBL_MAX)
  SWEEP(__float128, 16, 0x1p-16494Q, 0x1.fp16383Q)
  FUNCTIONS(float, 4, f)
  FUNCTIONS(double, 8, )
  FUNCTIONS(long double, 10, l)

  volatile double complex z = 1.5 - 2 * I, w = 0.3 + 7 * I;
  volatile float complex small = 3 + 4 * I;
  volatile long double complex large = 1 + 3 * I;
  printf("%a %a %g %g\n", creal(z / w), cimag(z * w), cabs(z), cimag(cexp(z)));
  printf("%g %g %Lg\n", crealf(small / (float complex)w), cabsf(small), cimagl(2 / large));
}
