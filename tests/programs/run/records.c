// Bit-fields, unions, packed and padded structs: code that copies and masks unwritten bits.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

struct flags { unsigned low : 3; int middle : 11; unsigned : 5; uint64_t high : 40; _Bool set : 1; };
struct padded { char tag; int value; short rest; };
struct __attribute__((packed)) packed { char tag; char *text; double real; };
union pun { float real; uint32_t bits; unsigned char bytes[4]; };
union either { struct padded *pointer; uintptr_t number; double real; };
struct flexible { int count; short items[]; };

APART static struct flags make_flags(int n) {
  struct flags made;
  made.middle = -n;
  made.set = n & 1;
  return made;
}

APART static struct padded make_padded(int n) {
  struct padded made;
  made.tag = 'x';
  made.value = n;
  return made;
}

APART static int weigh(struct padded p, struct flags f) { return p.tag + p.value * f.middle + f.set; }
APART static union either through(union either e) { return e; }

int main(void) {
  struct flags f = make_flags(5);
  f.low = 6;
  f.low += 3;
  f.high = 1ull << 39;
  printf("%u %d %llu %d\n", f.low, f.middle, (unsigned long long)f.high, f.set);

  struct padded list[3], *heap = malloc(sizeof list);
  for (int i = 0; i < 3; i++) list[i] = make_padded(i);
  memcpy(heap, list, sizeof list);
  heap = realloc(heap, 2 * sizeof list);
  printf("%d\n", weigh(heap[2], make_flags(4)));

  union pun pun = {1.5f};
  pun.bytes[3] |= 0x80;
  printf("%g %x\n", pun.real, pun.bits);
  pun.bits = 0x7f800001;  // A signalling NaN keeps its bits.
  volatile float copy = pun.real;
  pun.real = copy;
  printf("%x\n", pun.bits);

  union either e = {heap};
  e.number |= 1;
  e = through(e);
  e.number &= ~(uintptr_t)1;
  printf("%d\n", e.pointer[1].value);
  free(e.pointer);

  struct packed p = {1, "packed", 2.5}, q[2];
  q[1] = p;
  printf("%s %g\n", q[1].text + 1, q[1].real);

  struct flexible *items = calloc(1, sizeof *items + 6);
  items->items[2] = 7;
  printf("%d %d\n", items->items[1], items->items[2]);

  volatile unsigned __int128 wide = (unsigned __int128)0x123456789abcdefull << 60;
  volatile _BitInt(77) odd = -((_BitInt(77))1 << 70);
  printf("%llx %lld\n", (unsigned long long)(wide / 1000003), (long long)(odd % 1000003));
}
