// The C library, beside the real one.
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

static int by_value(const void *a, const void *b) { return *(int *)a / 10 - *(int *)b / 10; }
static int sign(int n) { return (n > 0) - (n < 0); }

static void formats(void) {
  static const char *wholes[] = {"%d", "%5d", "%-5d|", "%05d", "%+d", "% d", "%.3d", "%8.3d", "%.0d",
                                 "%u", "%x", "%#X", "%#o", "%#.0o", "%hhd", "%hu", "%#08x", "%c"};
  static const char *reals[] = {"%f", "%.0f", "%#.0f", "%10.3f", "%-10.1f|", "%+010.2f", "%e", "%.0e",
                                "%E", "%g", "%G", "%#g", "%.1g", "%.17g", "%a", "%.2a", "%.30f"};
  static const int numbers[] = {0, 65, -321, INT_MIN + 70};
  static const double values[] = {0, -0.0, 0.5, 2.5, -1234.5678, 999999.5, 1e-5, 1e100, 5e-324, INFINITY};
  for (int i = 0; i < 18; i++, puts(""))
    for (int j = 0; j < 4; j++, putchar(' ')) printf(wholes[i], numbers[j]);
  for (int i = 0; i < 17; i++, puts(""))
    for (int j = 0; j < 10; j++, putchar(' ')) if (j != 5 || i != 11) printf(reals[i], values[j]);
  int count;
  char small[6];
  printf("%*d|%-*.*s|%%|%n%p|%zu|%lld\n", -4, 1, 6, 2, "text", &count, NULL, sizeof count, LLONG_MIN);
  printf("%2$s %1$d\n", count, "swapped");
  printf("%Lf %.25Le %Lg %La\n", 1.0L / 3, 1e4000L, 0.1L, 1.5L);
  count = snprintf(small, sizeof small, "%s", "truncated");
  printf("%d %s\n", count, small);
}

static void scanning(void) {
  int whole, other, used;
  unsigned char byte;
  double real;
  float single;
  char word[8], set[8], letter, *end;
  int count = sscanf(" -12,0x1f 3.5e2 word!abc9 7", "%d,%i %lf %4s%c%[a-z]%*d %hhu%n", &whole, &other,
                     &real, word, &letter, set, &byte, &used);
  printf("%d %d %d %g %s %c %s %d %d\n", count, whole, other, real, word, letter, set, byte, used);
  printf("%d %d %d\n", sscanf("", "%d", &whole), sscanf("x", "%d", &whole), sscanf("0.1", "%f", &single));
  static const char *texts[] = {"  42abc", "-0x1F", "077", "99999999999999999999", "0x", "", "1e3", ".5e", "0x1.8p1", "-inf"};
  for (int i = 0; i < 10; i++) {
    errno = 0;
    long number = strtol(texts[i], &end, 0);
    printf("%ld '%s' %d %lu ", number, end, errno == ERANGE, strtoul(texts[i], NULL, 16));
    real = strtod(texts[i], &end);
    printf("%g '%s' %a %.20Lg\n", real, end, strtof(texts[i], NULL), strtold(texts[i], NULL));
  }
}

static void strings(char *volatile text) {
  char buffer[32], *copy = strdup(text);
  printf("%zu %s %s %s %zu %zu %s\n", strlen(text), strchr(text, 'w'), strrchr(text, 't'),
         strstr(text, "hr"), strspn(text, "eno"), strcspn(text, ","), strpbrk(text, ";,"));
  printf("%d %d %d %d\n", sign(strcmp(text, "one")), sign(strncmp(text, "only", 2)),
         sign(strcasecmp(text, "P")), sign(memcmp(text, "on\xff", 3)));
  strncpy(buffer, text, 3)[3] = 0;
  memmove(strncat(strcat(buffer, "-"), text, 5) + 1, buffer, 4);
  printf("%s %s\n", buffer, (char *)memchr(text, ';', 100));
  for (char *word = strtok(copy, ", ;"); word; word = strtok(NULL, ", ;")) printf("[%s]", word);
  free(copy);
  char *rest = strcpy(buffer, "a,,b");
  while (rest) printf("<%s>", strsep(&rest, ","));
  wchar_t wide[4], *volatile source = L"abc";
  printf("%zu %d\n", wcslen(wcscpy(wide, source)), sign(wcscmp(source, L"abd")));
  unsigned hash = 0;
  for (int c = -1; c < 256; c++)
    hash = hash * 31 + isalpha(c) + (isspace)(c) + ispunct(c) + (isxdigit)(c) + iscntrl(c) +
           (isprint)(c) + toupper(c) + (tolower)(c);
  printf("%u\n", hash);
}

static void streams(void) {
  FILE *file = tmpfile();
  char line[8];
  int number;
  fprintf(file, "a long line\n%d rest", 17);
  fwrite("!?", 1, 2, file);
  rewind(file);
  printf("%s|", fgets(line, sizeof line, file));
  printf("%s|", fgets(line, sizeof line, file));
  ungetc('3', file);
  fscanf(file, "%d", &number);
  printf("%d %ld ", number, ftell(file));
  fseek(file, -2, SEEK_END);
  number = fread(line, 1, 5, file);
  printf("%d %d %d\n", number, feof(file) != 0, getchar());
  fclose(file);
}

int main(void) {
  formats();
  scanning();
  strings("one, two;three");
  streams();
  int numbers[20], key = 55;
  printf("%d ", rand());
  srand(7);
  srand48(7);
  for (int i = 0; i < 20; i++) numbers[i] = rand() % 100;
  qsort(numbers, 20, sizeof *numbers, by_value);
  for (int i = 0; i < 20; i++) printf("%d ", numbers[i]);
  int *found = bsearch(&key, numbers, 20, sizeof *numbers, by_value);
  volatile int seven = -7;
  printf("%d %.9f %d %ld\n", found ? *found : -1, drand48(), div(seven, 2).rem, ldiv(seven, 2).quot);
  printf("%d\n", (int)((size_t)aligned_alloc(256, 256) % 256));
}
