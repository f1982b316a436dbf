// What the programs in this folder share. Each takes a seed and a number of cases, calls the
// library with random arguments, and prints a line for each call with all that it could observe.
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) ((array)[below(COUNT(array))])
// One of the strings that are given.
#define ONE_OF(...) PICK(((const char *[]){__VA_ARGS__}))

static uint64_t state;

// SplitMix64.
static uint64_t next(void) {
  uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static int below(int limit) { return next() % limit; }

static void append_random(char *text, const char *alphabet, int length) {
  text += strlen(text);
  for (int size = strlen(alphabet); length > 0; length--) *text++ = alphabet[below(size)];
  *text = 0;
}

// Appends something that is a number, or nearly one.
static void append_number(char *text) {
  strcat(text, ONE_OF("", "", "", "", "-", "-", "+", " ", "\n -", "+-"));
  switch (below(6)) {
  case 0:
    strcat(text, ONE_OF("2147483648", "4294967296", "9223372036854775807", "9223372036854775808",
                        "18446744073709551615", "18446744073709551616", "0xffffffffffffffffff",
                        "0", "0x", "0xg", "089", "(nil)", "(ni", "1e", "1e+", "0x.", "0x1p", ".",
                        ".e1", "0x.p1", "0X1P-2", "1.e2", "0e99999999999999999999", "1_0", ""));
    break;
  case 1:
    strcat(text, ONE_OF("inf", "INFINITY", "infinit", "in", "nan", "NaN(12)", "nan(0x7f)", "nan()",
                        "nan(a_b)", "nan(1", "nan(-1)", "na", "0x1p-1074", "0x1.8p-1074",
                        "0x1p-1075", "0x1p-149", "0x1.fffffffp-127", "0x1.fffffffffffff8p-1023",
                        "2.2250738585072012e-308", "1.7976931348623159e308", "0x1p-16445",
                        "1e-99999999999999999999", "0x1p99999999999999999999",
                        "1.00000005960464477539062500001"));
    break;
  case 2:
    append_random(text, "0123456789", 1 + below(below(2) ? 4 : 22));
    break;
  case 3:
    append_random(text, "00112789aAfexXp.+-", 1 + below(7));
    break;
  default: {
    int is_hexadecimal = !below(3);
    const char *digits = is_hexadecimal ? "0123456789abcdeF" : "0123456789";
    static const int edges[] = {0, 0, 38, 45, 127, 149, 308, 323, 1023, 1074, 4932, 4950, 16384};
    strcat(text, is_hexadecimal ? "0x" : "");
    append_random(text, digits, below(3));
    strcat(text, below(4) ? "." : "");
    append_random(text, digits, below(20));
    int exponent = PICK(edges) + below(7) - 3;
    sprintf(text + strlen(text), "%c%d", is_hexadecimal ? 'p' : 'e',
            below(2) ? exponent : -exponent);
  }
  }
}

// Mostly of a moderate size, but often at an edge of `float` or `double`.
static double random_real(void) {
  static const double special[] = {0,   1,      2,         0.5,     1.5,       2.5,      10,
                                   NAN, 0x1p63, 0x1p-1074, 0x1p1023, 0x1p-149, INFINITY, 0x1p127};
  static const double scales[] = {1, 1, 1, 4, 12, 50, 110, 160, 760, 1100, 12000, 1e-5, 1e22};
  // Near these, `exp`, `exp2` and `exp10` reach zero in some width.
  static const double underflows[] = {45, 103.5, 149, 324, 745, 1074, 4951, 11399, 16445};
  double fraction = (next() >> 11) * 0x1p-53, size;
  int kind = below(10);
  if (kind < 2) size = PICK(special);
  else if (kind == 2) size = below(200);
  else if (kind == 3) size = ldexp(fraction, below(2100) - 1075);
  else if (kind == 4) size = PICK(underflows) + 3 * fraction - 1.5;
  else size = fraction * PICK(scales);
  return below(3) ? size : -size;
}

static void print_bytes(const void *start, int size) {
  putchar(' ');
  for (int i = 0; i < size; i++) printf("%02x", ((const unsigned char *)start)[i]);
}

// On one line, whatever it holds.
static void print_text(const char *text) {
  printf(" \"");
  for (; *text; text++) printf(isprint(*text) ? "%c" : "\\x%02hhx", *text);
  putchar('"');
}

static void run_case(void);

int main(int argc, char **argv) {
  state = atoi(argv[1]);
  state = next();
  for (int cases = atoi(argv[2]); cases > 0; cases--) {
    run_case();
    putchar('\n');
  }
}
