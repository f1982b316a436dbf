// A concordance: a search tree of words from strdup, each with an array that grows by realloc.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../random.h"

typedef struct word {
  struct word *before, *after;
  char *text;
  int *lines, count;
} word;

word *note(word *w, const char *text, int line) {
  if (!w) w = calloc(1, sizeof *w), w->text = strdup(text);
  int order = strcmp(text, w->text);
  if (order < 0) w->before = note(w->before, text, line);
  if (order > 0) w->after = note(w->after, text, line);
  if (order) return w;
  if (!(w->count & (w->count - 1))) w->lines = realloc(w->lines, (2 * w->count + 1) * sizeof(int));
  w->lines[w->count++] = line;
  return w;
}

long weigh(word *w) {
  return w ? weigh(w->before) + strlen(w->text) * w->lines[w->count / 2] + weigh(w->after) : 0;
}

void discard(word *w) {
  if (w) discard(w->before), discard(w->after), free(w->text), free(w->lines), free(w);
}

int main(void) {
  for (int book = 0; book < 3; book++) {
    word *root = NULL;
    for (int line = 0; line < 800000; line++) {
      char text[32] = {0};
      unsigned long code = (1 + below(1 + below(200000))) * 0x9E3779B97F4A7C15u;
      for (int i = 4 + code % 17; i--;) text[i] = 'a' + (code >> 3 * i) % 26;
      root = note(root, text, line);
    }
    printf("%ld\n", weigh(root));
    discard(root);
  }
  return 0;
}
