// Streams: random calls on a file in any mode, and then the file's contents.
#include "random.h"

// C requires a seek or a flush between reading and writing, and allows one `ungetc` at a time.
static enum { IDLE, READING, PUSHED_BACK, WRITING } last;

// After a seek from the end, the room that `getdelim` makes depends on the buffer inside glibc.
static int has_sought_end;

static void read_some(FILE *file) {
  char text[40] = "";
  int number = 0;
  switch (below(6)) {
  case 0:
    printf("fgetc %d", fgetc(file));
    break;
  case 1:
    printf("fgets %d", fgets(text, below(12) - 1, file) != NULL);
    break;
  case 2: {
    int size = below(4);
    printf("fread %zu", fread(text, size, below(9), file));
    break;
  }
  case 3: {
    size_t room = below(3) * 4;
    char *line = below(2) ? malloc(room + 1) : NULL, *given = room ? NULL : line;
    long length = getdelim(&line, &room, below(3) ? '\n' : 'q', file);
    printf("getdelim %ld room %zu", length, has_sought_end ? 0 : room);
    if (length > 0) strncpy(text, line, sizeof text - 1);
    if (given != line) free(given);
    free(line);
    break;
  }
  case 4:
    printf("fscanf %d", fscanf(file, ONE_OF("%d", "%3d ", "%*s%n"), &number));
    printf(" %d", number);
    break;
  default:
    if (last == PUSHED_BACK || ((number = fgetc(file)) == EOF && ferror(file))) break;
    int pushed = below(2) ? number : below(600) - 200;
    if (ftell(file) > 0) printf("ungetc %d", ungetc(pushed, file));
    last = PUSHED_BACK;
    return;
  }
  if (last != PUSHED_BACK) last = READING;
  print_text(text);
}

static void write_some(FILE *file) {
  char text[20] = "";
  append_random(text, "ab12 \n", below(9));
  switch (below(4)) {
  case 0:
    printf("fputc %d", fputc('A' + 256 * below(2), file));
    break;
  case 1:
    printf("fputs %d", fputs(text, file));
    break;
  case 2:
    printf("fwrite %zu", fwrite(text, below(3), strlen(text) / 2, file));
    break;
  default:
    printf("fprintf %d", fprintf(file, "%s", text));
  }
  last = WRITING;
}

static void move(FILE *file) {
  int offset = below(30) - 10, whence = below(13) / 4 * (below(20) ? 1 : 9);
  fpos_t position;
  switch (below(7)) {
  case 0:
    printf("ftell %ld", ftell(file));
    break;
  case 1:
    printf("rewind");
    rewind(file);
    last = IDLE;
    break;
  case 2:
    printf("clearerr");
    clearerr(file);
    break;
  case 3:
    if (last != PUSHED_BACK) printf("fflush %d", fflush(file));
    break;
  case 4:
    printf("fgetpos %d", fgetpos(file, &position));
    printf(" fsetpos %d", fsetpos(file, &position));
    last = IDLE;
    break;
  default:
    printf("fseek(%d, %d) ", offset, whence);
    int result = fseek(file, offset, whence);
    printf("%d", result);
    if (result == 0) last = IDLE;
    has_sought_end |= whence == SEEK_END;
  }
}

static void turn(FILE *file) {
  printf("turn %d ", fseek(file, 0, SEEK_CUR));
  last = IDLE;
}

static void run_case(void) {
  char text[400] = "";
  append_random(text, below(6) ? "abc0123  \n" : "0123x", below(6) ? below(25) : 300);
  remove("data");
  if (below(8)) {
    FILE *file = fopen("data", "w");
    fputs(text, file);
    fclose(file);
  }
  const char *mode = ONE_OF("r", "r", "rb", "r+", "r+b", "rb+", "w", "w+", "a", "a+", "a+", "ab+",
                            "wx", "w+x", "ax", "rx", "re", "rw", "", "+", "z", NULL);
  errno = 0;
  FILE *file = mode ? fopen("data", mode) : tmpfile();
  printf("mode %s: %d", mode, file ? 0 : errno);
  if (!file) return;
  last = IDLE;
  has_sought_end = 0;
  for (int count = below(14); count > 0; count--) {
    printf("; ");
    errno = 0;
    int kind = below(7);
    if (kind < 3) {
      if (last == WRITING) turn(file);
      read_some(file);
    } else if (kind < 5) {
      if (last == READING || last == PUSHED_BACK) turn(file);
      write_some(file);
    } else {
      move(file);
    }
    printf(" [errno %d eof %d error %d]", errno, feof(file), ferror(file));
  }
  printf("; fclose %d", fclose(file));
  if (mode && (file = fopen("data", "r"))) {
    print_bytes(text, fread(text, 1, 40, file));
    fclose(file);
  }
}
