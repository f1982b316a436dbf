// Variable arguments of every class, past the registers, and handed on in a list.
#include <stdarg.h>

int printf(const char *, ...);
int vprintf(const char *, va_list);

struct mixed { int whole; double real; };
struct floats { float x, y, z; };
struct large { long fields[5]; };
struct tiny { char first, second; };
typedef int lanes __attribute__((vector_size(16)));

static void say(const char *format, ...) {
  va_list list;
  va_start(list, format);
  vprintf(format, list);
  va_end(list);
}

static double total(const char *kinds, va_list list) {
  double sum = 0;
  for (; *kinds; kinds++) {
    sum *= 1.5;
    switch (*kinds) {
      case 'i': sum += va_arg(list, int); break;
      case 'l': sum += va_arg(list, long long); break;
      case 'd': sum += va_arg(list, double); break;
      case 'L': sum += va_arg(list, long double); break;
      case 'p': sum += *va_arg(list, char *); break;
      case 'm': { struct mixed m = va_arg(list, struct mixed); sum += m.whole * m.real; break; }
      case 'f': { struct floats f = va_arg(list, struct floats); sum += f.x - f.y * f.z; break; }
      case 'b': sum += va_arg(list, struct large).fields[4]; break;
      case 't': sum += va_arg(list, struct tiny).second; break;
      case 'v': sum += va_arg(list, lanes)[2]; break;
    }
  }
  return sum;
}

__attribute__((noinline)) static void twice(double scale, const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  printf("%.3f ", scale * total(kinds, list));
  printf("%.3f\n", total(kinds, copy));
  va_end(copy);
  va_end(list);
}

int main(void) {
  struct mixed m = {3, 0.5};
  struct floats f = {1, 2, 3};
  struct large b = {{1, 2, 3, 4, 5}};
  struct tiny t = {7, 9};
  lanes v = {1, 2, 3, 4};
  twice(2, "");
  twice(2, "iiiiiiiiil", 1, -2, 3, 4, 5, 6, 7, 8, -9, 1ll << 40);
  twice(2, "dddddddddd", 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.);
  twice(2, "mfbtLipvd", m, f, b, t, 2.5L, 1, "A", v, 0.25);
  twice(2, "mmmmmmmffffLv", m, m, m, m, m, m, m, f, f, f, f, 1.L, v);
  say("%d %s %.1f %lld %c %d %d %d %Lg\n", 1, "two", 3., 4ll, '5', 6, 7, 8, 9.L);
}
