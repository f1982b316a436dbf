// math.h, for `float`, `double` and `long double`: each bit of the result, and errno.
#include "random.h"
#include <complex.h>

#define UNARY(F)                                                                                   \
  F(sqrt) F(cbrt) F(exp) F(exp2) F(exp10) F(expm1) F(log) F(log2) F(log10) F(log1p) F(logb) F(sin) \
  F(cos) F(tan) F(asin) F(acos) F(atan) F(sinh) F(cosh) F(tanh) F(asinh) F(acosh) F(atanh) F(erf)  \
  F(erfc) F(tgamma) F(lgamma) F(j0) F(j1) F(y0) F(y1) F(floor) F(ceil) F(trunc) F(round) F(rint)   \
  F(nearbyint) F(roundeven) F(fabs)
#define BINARY(F)                                                                                  \
  F(pow) F(atan2) F(hypot) F(fmod) F(remainder) F(copysign) F(fdim) F(nextafter) F(fmin) F(fmax)

// The sign of a NaN that an operand passes on is the processor's choice.
#define SHOW(call, has_nan)                                                                        \
  do {                                                                                             \
    errno = 0;                                                                                     \
    long double result = call;                                                                     \
    int error = errno;                                                                             \
    printf("%s = %La errno %d; ", #call, isnan(result) && (has_nan) ? NAN : result, error);        \
  } while (0)

#define IN_EACH_WIDTH(name, ...)                                                                   \
  if (!choice--) {                                                                                 \
    { float x = a, y = b, part = 0; SHOW(name##f(__VA_ARGS__), has_nan); printf("%a ", part); }    \
    { double x = a, y = b, part = 0; SHOW(name(__VA_ARGS__), has_nan); printf("%a ", part); }      \
    { long double x = a, y = b, part = 0; SHOW(name##l(__VA_ARGS__), has_nan); }                   \
    printf("%d", power);                                                                           \
  }
#define OF_X(name) IN_EACH_WIDTH(name, x)
#define OF_X_AND_Y(name) IN_EACH_WIDTH(name, x, y)

#define OF_COMPLEX(name, ...)                                                                      \
  if (!choice-- && !has_nan) {                                                                     \
    { float complex z = __builtin_complex((float)a, (float)b); show(name##f(__VA_ARGS__)); }       \
    { double complex z = __builtin_complex(a, b); show(name(__VA_ARGS__)); }                       \
    printf(#name);                                                                                 \
  }
#define OF_Z(name) OF_COMPLEX(name, z)

static void show(double complex z) { printf("%a %a; ", __real__ z, __imag__ z); }

static void run_case(void) {
  double a = random_real(), b = random_real();
  int choice = below(72), power = below(2) ? below(400) - 200 : below(40000) - 20000;
  int has_nan = isnan(a) || isnan(b);
  printf("x %a y %a: ", a, b);
  UNARY(OF_X)
  BINARY(OF_X_AND_Y)
  OF_X(ilogb)
  OF_X(lrint)
  OF_X(llround)
  OF_X_AND_Y(pow)
  IN_EACH_WIDTH(ldexp, x, power)
  IN_EACH_WIDTH(scalbn, x, power)
  IN_EACH_WIDTH(scalbln, x, power * 1000000L)
  IN_EACH_WIDTH(frexp, x, &power)
  IN_EACH_WIDTH(modf, x, &part)
  IN_EACH_WIDTH(fma, x, y, x)
  IN_EACH_WIDTH(nexttoward, x, y)
  OF_Z(csqrt) OF_Z(cexp) OF_Z(clog) OF_Z(csin) OF_Z(ccos) OF_Z(ctan) OF_Z(csinh) OF_Z(ccosh)
  OF_Z(ctanh) OF_Z(cabs) OF_Z(carg)
  OF_COMPLEX(cpow, z, z)
}
