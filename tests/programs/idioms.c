// Ordinary C whose IR comes close to what the lints look for.
#include <stdarg.h>
#include <stdlib.h>

struct three { char bytes[3]; };
struct empty {};
typedef float vector3 __attribute__((ext_vector_type(3)));

int unprototyped();
void consume(void *);
int defined_later();

int call_old_style(void) { return unprototyped(1, 2.0) + defined_later(3); }
int defined_later(x) int x; { return x; }

struct three small_struct(struct three s) { return s; }
struct empty empty_struct(struct empty e) { struct empty other; return other; }
vector3 short_vector(vector3 v) { vector3 w = v; return w + v; }

int dead_code(int x) {
  switch (x) {
    x++;
  case 0:
    return 1;
  default:
    return 2;
  }
unused:
  for (;;) {
    if (x++) goto unused;
  }
}

int never_returns(int x) {
  for (;;) {
    if (x--) exit(0);
  }
}

void arrays_in_loop(int n) {
  for (int i = 1; i < n; i++) {
    char variable[i], fixed[16];
    consume(variable);
    consume(fixed);
  }
}

int sum(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int total = 0;
  while (count--) total += va_arg(arguments, int);
  va_end(arguments);
  return total;
}

int jump(int x) {
  static void *targets[] = {&&zero, &&one};
  goto *targets[x & 1];
zero:
  return 0;
one:
  return (unsigned char)x == 255;
}
