// A tree of hospitals. Patients wait in lists, move up or go home, and new ones fall ill.
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

typedef struct {
  int visits, waited, remaining;
} patient;

typedef struct place {
  struct place *next;
  patient *who;
  long since;
} place;

typedef struct hospital {
  struct hospital *below[4], *above;
  place *waiting;
  long cured, days;
} hospital;

hospital *found(hospital *above, int levels) {
  hospital *h = calloc(1, sizeof *h);
  h->above = above;
  for (int i = 0; levels && i < 4; i++) h->below[i] = found(h, levels - 1);
  return h;
}

void admit(hospital *h, patient *who) {
  place *added = malloc(sizeof *added);
  *added = (place){h->waiting, who, h->days};
  h->waiting = added;
  who->visits++, who->remaining = 1 + below(100);
}

long pass_day(hospital *h) {
  long cured = 0;
  for (int i = 0; i < 4 && h->below[i]; i++) cured += pass_day(h->below[i]);
  for (place **link = &h->waiting, *at; (at = *link);) {
    at->who->waited++;
    if (--at->who->remaining) {
      link = &at->next;
      continue;
    }
    *link = at->next;
    if (h->above && !below(5)) admit(h->above, at->who);
    else h->cured += at->who->waited, free(at->who);
    free(at);
  }
  if (below(2)) admit(h, calloc(1, sizeof(patient)));
  h->days++;
  return cured + h->cured;
}

int main(void) {
  hospital *country = found(NULL, 6);
  long total = 0;
  for (int day = 0; day < 1200; day++) total = pass_day(country);
  printf("%ld\n", total);
  return 0;
}
