// strtol, strtod and their kin: the result, its end, and errno.
#include "random.h"

#define TRY(format, call)                                                                          \
  do {                                                                                             \
    char *end = text + 99;                                                                         \
    errno = 0;                                                                                     \
    __auto_type result = call;                                                                     \
    printf(" %s = " format " end %td errno %d;", #call, result, end - text, errno);                \
  } while (0)

static void run_case(void) {
  static const int bases[] = {0, 0, 10, 10, 16, 16, 8, 2, 36, 1, 37, -1};
  char text[100] = "";
  append_number(text);
  strcat(text, ONE_OF("", "", " 1", "x", ")"));
  int base = PICK(bases);
  print_text(text);
  printf(" base %d", base);
  TRY("%ld", strtol(text, &end, base));
  TRY("%llu", strtoull(text, &end, base));
  TRY("%d", atoi(text));
  TRY("%lld", atoll(text));
  TRY("%a", strtof(text, &end));
  TRY("%a", strtod(text, &end));
  TRY("%La", strtold(text, &end));
  double bits = atof(text);
  print_bytes(&bits, sizeof bits);
}
