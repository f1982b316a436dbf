/* Each global is indexed in one way that needs a proof. Those named `unsafe_` have none. */
#include <stdio.h>
#include <stdlib.h>

#define TABLE(name) static struct { int before; int a[8]; int after; } name
#define ENDS(name) (name.before += n, name.after += name.before, name.after + name.a[n & 7])
#define KEEP __attribute__((noinline))
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

static volatile int sink;

TABLE(plain); TABLE(triangle); TABLE(upper); TABLE(three_deep); TABLE(backwards); TABLE(mirrored);
TABLE(pairs); TABLE(cases); TABLE(guarded); TABLE(clamped); TABLE(searched); TABLE(inserted);
TABLE(wrapped); TABLE(bytes); TABLE(unsafe_bound); TABLE(unsafe_last); TABLE(unsafe_escaped);

KEEP int f_plain(int n) {
  ROLLED for (int i = 0; i < 8; i++) sink = plain.a[i] += n;
  return ENDS(plain);
}

KEEP int f_triangle(int n) {
  ROLLED for (int i = 0; i < 8; i++)
    ROLLED for (int j = 0; j < i; j++) sink = triangle.a[j] += n;
  return ENDS(triangle);
}

KEEP int f_upper(int n) {
  ROLLED for (size_t i = 0; i < 8; i++)
    ROLLED for (size_t j = i + 1; j < 8; j++) sink = upper.a[j] += upper.a[i] + n;
  return ENDS(upper);
}

KEEP int f_three_deep(int n) {
  ROLLED for (unsigned i = 0; i < 8; i++)
    ROLLED for (unsigned j = 0; j <= i; j++)
      ROLLED for (unsigned k = 0; k <= j; k++) sink = three_deep.a[k] += n;
  return ENDS(three_deep);
}

KEEP int f_backwards(int n) {
  ROLLED for (int i = 7; i >= 0; i--)
    ROLLED for (int j = i; j > 0; j--) sink = backwards.a[j - 1] += n;
  return ENDS(backwards);
}

KEEP int f_mirrored(int n) {
  ROLLED for (int i = 0; i < 8; i++)
    ROLLED for (int j = 0; j < 7 - i; j++) sink = mirrored.a[j + 1] += mirrored.a[7 - j] + n;
  return ENDS(mirrored);
}

KEEP int f_pairs(int n) {
  ROLLED for (int i = 0; i < 8; i += 2) sink = pairs.a[i + 1] += pairs.a[i] + n;
  return ENDS(pairs);
}

KEEP int f_cases(int n) {
  switch (n) {
  case 1: case 4: case 7: cases.a[n] += 3; break;
  case 2: case 5: sink = cases.a[n + 1]; break;
  case 40: sink = 1;
  }
  return ENDS(cases);
}

KEEP int f_guarded(int n) {
  if (n < 0 || n >= 8) return 0;
  ROLLED for (int i = 0; i <= n; i++) sink = guarded.a[i] += n;
  return ENDS(guarded);
}

KEEP int f_clamped(int n) {
  int count = n > 8 ? 8 : n;
  ROLLED for (int i = 0; i < count; i++) sink = clamped.a[i] += n;
  return ENDS(clamped);
}

KEEP int f_searched(int n) {
  int i = 0;
  ROLLED while (i < 7 && searched.a[i]) i++;
  searched.a[i] = n;
  return ENDS(searched);
}

KEEP int f_inserted(int n) {
  inserted.a[n & 7] = 20 - n;
  ROLLED for (int i = 1; i < 8; i++) {
    int key = inserted.a[i], j = i - 1;
    ROLLED for (; j >= 0 && inserted.a[j] > key; j--) inserted.a[j + 1] = inserted.a[j];
    inserted.a[j + 1] = key;
  }
  return ENDS(inserted);
}

KEEP int f_wrapped(int n) {
  ROLLED for (int i = 0, at = 0; i < n; i++) {
    sink = wrapped.a[at] += i;
    if (++at == 8) at = 0;
  }
  return ENDS(wrapped);
}

KEEP int f_bytes(int n) {
  ROLLED for (unsigned char i = 0; i < 8; i++)
    ROLLED for (short j = 0; j < i; j++) sink = bytes.a[j] += n;
  return ENDS(bytes);
}

KEEP int f_unsafe_bound(int n) {
  ROLLED for (int i = 0; i < n; i++) sink = unsafe_bound.a[i] += n;
  return ENDS(unsafe_bound);
}

KEEP int f_unsafe_last(int n) {
  ROLLED for (int i = 0; i <= 8; i++)
    ROLLED for (int j = 0; j <= i && sink != -n; j++) sink = ((int *)&unsafe_last)[j + 1];
  return ENDS(unsafe_last);
}

KEEP void bump(int *counter) { *counter += sink == -1; }

KEEP int f_unsafe_escaped(int n) {
  ROLLED for (int i = 0; i < 8; i++) bump(&i), sink = unsafe_escaped.a[i] += n;
  return ENDS(unsafe_escaped);
}

/* On the heap, `cells[i - 1]` loses its `inbounds` to the optimizer. */
static _Thread_local struct { char tag; long sum; int count; } *cells;

KEEP long f_cells(size_t n, int wants_tags) {
  if (!cells) cells = calloc(64, sizeof *cells);
  if (wants_tags) cells[0].tag++;
  ROLLED for (size_t i = 1; i < n; i++) {
    long last = cells[i - 1].sum;
    sink = 0;
    cells[i].sum = last + cells[i].count++ + cells[0].tag;
  }
  return cells[n].sum + cells[3].sum;
}

int main(void) {
  int (*functions[])(int) = {
      f_plain, f_triangle, f_upper, f_three_deep, f_backwards, f_mirrored, f_pairs, f_cases,
      f_guarded, f_clamped, f_searched, f_inserted, f_wrapped, f_bytes, f_unsafe_bound,
      f_unsafe_last, f_unsafe_escaped};
  for (int n = 1; n <= 8; n++) {
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) printf("%d ", functions[i](n));
    printf("%ld\n", f_cells(n, n & 1));
  }
}
