// snprintf: every conversion, with its flags, width and precision.
#include "random.h"

#define TRY(value)                                                                                 \
  (has_stars ? snprintf(text, room, format, width, precision, value)                               \
             : snprintf(text, room, format, value))

static void run_case(void) {
  char format[40] = "%", text[200] = "";
  int has_stars = !below(4), is_numbered = has_stars && below(2);
  int width = below(40) - 15, precision = below(25) - 3, room = below(5) ? sizeof text : below(6);
  if (is_numbered) {
    strcat(format, "3$");
    width = abs(width); // With a negative one and the flag `0`, glibc pads on the right with zeros.
  }
  append_random(format, "-+ #0'", below(4));
  if (has_stars) {
    strcat(format, is_numbered ? "*1$.*2$" : "*.*");
  } else {
    strcat(format, ONE_OF("", "", "1", "7", "24"));
    strcat(format, ONE_OF("", "", "", ".", ".0", ".1", ".3", ".6", ".17", ".40"));
  }
  long number = (long)next() >> below(64);
  int length;
  switch (below(8)) {
  case 0:
    strcat(format, ONE_OF("", "h", "hh"));
    append_random(format, "diuoxXbB", 1);
    length = TRY((int)number);
    break;
  case 1:
    strcat(format, ONE_OF("l", "ll", "z", "j", "t"));
    append_random(format, "diuoxX", 1);
    length = TRY(number);
    break;
  case 2:
    strcat(format, "L");
    append_random(format, "fFeEgGaA", 1);
    length = TRY(random_real() * (below(2) ? 1 : 0.1L));
    break;
  case 3:
    if (below(2)) {
      strcat(format, "s");
      length = TRY(ONE_OF("", "text", "caf\xe9", NULL));
    } else {
      strcat(format, "ls");
      length = TRY(below(4) ? L"wide text" : NULL);
    }
    break;
  case 4:
    if (below(2)) {
      strcat(format, ONE_OF("c", "lc"));
      length = TRY(1 + below(127));
    } else {
      strcat(format, "p");
      length = TRY((void *)(below(4) ? number : 0));
    }
    break;
  default:
    append_random(format, "fFeEgGaA", 1);
    length = TRY(random_real());
  }
  printf("%s (%d, %d) = %d [%s]", format, width, precision, length, text);
}
