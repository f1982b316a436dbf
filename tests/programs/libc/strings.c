// string.h, ctype.h, and the integer functions of stdlib.h.
#include "random.h"
#include <strings.h>

// C gives meaning only to the sign of a comparison.
static int sign(int number) { return (number > 0) - (number < 0); }

static long offset(const void *found, const char *start) {
  return found ? (const char *)found - start : -1;
}

static void search(char *a, char *b, int size, int c) {
  printf(" %d %d %d", sign(strcmp(a, b)), sign(strncmp(a, b, size)), sign(memcmp(a, b, size)));
  printf(" %d %d", sign(strcasecmp(a, b)), sign(strncasecmp(a, b, size)));
  printf(" %zu %zu %zu", strnlen(a, size), strspn(a, b), strcspn(a, b));
  printf(" %ld %ld", offset(strchr(a, c), a), offset(strrchr(a, c), a));
  printf(" %ld %ld", offset(memchr(a, c, size), a), offset(memrchr(a, c, size), a));
  printf(" %ld %ld", offset(strstr(a, b), a), offset(strpbrk(a, b), a));
}

static void change(char *a, char *b, int size, int c) {
  char *rest = a, *token;
  switch (below(8)) {
  case 0: strncpy(a, b, size); break;
  case 1: printf(" %td", stpncpy(a, b, size) - a); break;
  case 2: strncat(a, b, size); break;
  case 3: printf(" %td", stpcpy(a, b) - a); break;
  case 4: memmove(a + below(4), a + 2, size); break;
  case 5: memset(a + 1, c, size); break;
  case 6:
    for (token = strtok(a, b); token; token = strtok(NULL, b)) printf(" %td", token - a);
    break;
  default:
    while ((token = strsep(&rest, b))) printf(" %td", token - a);
  }
  print_bytes(a, 16);
}

static void run_case(void) {
  static const int characters[] = {0, 'a', 'B', ',', 0xe9, -23, 'a' + 256};
  static int (*const classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit,  isgraph,
                                        islower, isprint, ispunct, isspace, isxdigit, isupper};
  char a[32] = "", b[32] = "";
  append_random(a, "aaAbB,[\xe9", below(10));
  append_random(b, "aaAbB,[\xe9", below(4));
  int size = below(12), c = PICK(characters), byte = below(384) - 128;
  print_text(a);
  print_text(b);
  printf(" size %d character %d:", size, c);
  search(a, b, size, c);
  change(a, b, size, c);
  printf(" byte %d: %d %d %d", byte, PICK(classes)(byte), (toupper)(byte), (tolower)(byte));

  long number = (long)next() >> below(64), divisor = below(20) - 30;
  div_t small = div(number, divisor);
  ldiv_t large = ldiv(number, divisor);
  printf(" %d %d %ld %ld %d", small.quot, small.rem, large.quot, large.rem, ffsl(number));
  if (!below(16)) {
    srand(number);
    srand48(number);
    printf(" %d", rand());
    printf(" %a %s", drand48(), strerror(below(140) - 2));
  }
}
