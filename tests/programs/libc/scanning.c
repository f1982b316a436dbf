// sscanf and fscanf: the result, what is stored, errno, and the state of the stream afterwards.
#include "random.h"

static void append_conversion(char *format, char *input) {
  strcat(format, ONE_OF("%", "%", "%", "%", " %", "%*"));
  strcat(format, ONE_OF("", "", "", "", "1", "2", "3", "5", "8"));
  int kind = below(10);
  if (kind < 7) {
    if (kind < 4) {
      strcat(format, ONE_OF("", "", "hh", "h", "l", "ll", "z", "j"));
      append_random(format, "ddiiuoxX", 1);
    } else {
      strcat(format, ONE_OF("f", "lf", "le", "lg", "la", "G", "p"));
    }
    append_number(input);
    return;
  }
  if (kind < 9) {
    strcat(format, ONE_OF("s", "s", "c", "c", "n", "hhn", "ls", "lc"));
  } else {
    strcat(format, ONE_OF("[", "[", "[^", "[]", "[^]"));
    append_random(format, "a0z_.", 1);
    append_random(format, "az09A_.+^\\ ----", below(6));
    strcat(format, "]");
  }
  append_random(input, "abz09A_.+^]\\- ", below(6));
}

static void run_case(void) {
  char format[100] = "", input[300] = "";
  for (int count = 1 + below(3); count > 0; count--) {
    append_conversion(format, input);
    const char *between = ONE_OF("", "", " ", " ", " ", ",", " ,", "%", "\n");
    strcat(format, *between == '%' ? "%%" : between);
    strcat(input, below(5) ? between : ONE_OF("", " ", ";"));
  }
  if (!below(3)) input[below(strlen(input) + 1)] = 0;
  print_text(format);
  print_text(input);

  static uint64_t stored[3][160];
  memset(stored, 0x55, sizeof stored);
  FILE *file = below(2) ? tmpfile() : NULL;
  if (file) {
    fputs(input, file);
    rewind(file);
  }
  errno = 0;
  int result = file ? fscanf(file, format, stored[0], stored[1], stored[2])
                    : sscanf(input, format, stored[0], stored[1], stored[2]);
  printf(" = %d errno %d", result, errno);
  for (int i = 0; i < 3; i++) printf(" %lx:%lx", stored[i][0], stored[i][1]);
  if (file) {
    printf(" eof %d", feof(file));
    printf(" at %ld", ftell(file));
    fclose(file);
  }
}
