// Callbacks, switches, unions, varargs, computed gotos, atomics and vectors.
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

typedef int lanes __attribute__((vector_size(16)));
struct point { int x, y; double weight; };
static atomic_int calls;
static volatile int port_a = 3, port_b = 4;

int twice(int x) { return 2 * x; }
int square(int x) { return x * x; }
int ascending(int a, int b) { return a - b; }
int descending(int a, int b) { return b - a; }

KEEP int iterate(int (*f)(int), int x, int times) {
  atomic_fetch_add(&calls, 1);
  return times ? iterate(f, f(x) % 1009, times - 1) + 1 : x;
}

KEEP int alternate(int (*f)(int), int (*g)(int), int x, int times) {
  return times ? alternate(g, f, f(x) % 997, times - 1) ^ times : x;
}

KEEP void sort(int *items, int count, int (*order)(int, int)) {
  for (int i = 1; i < count; i++)
    for (int j = i; j > 0 && order(items[j - 1], items[j]) > 0; j--) {
      int held = items[j];
      items[j] = items[j - 1];
      items[j - 1] = held;
    }
}

KEEP int total(int (*f)(int), int count, ...) {
  va_list rest;
  va_start(rest, count);
  int sum = 0;
  while (count--) sum += f(va_arg(rest, int));
  va_end(rest);
  return sum;
}

KEEP double pick(int which, struct point *a, struct point *b) {
  int *field = which & 1 ? &a->y : &b->y;
  long widened = which & 2 ? (long)a->x : (long)b->x;
  int less = which & 4 ? a->x < b->x : a->y < b->y;
  return (which > 3 ? a->weight : b->weight) + *field + widened + less +
         (which == 5 ? port_a : port_b) + (which & 1 ? a->x - which : b->y - 7);
}

KEEP int evaluate(const char *code) {
  static void *const steps[] = {&&push, &&add, &&multiply, &&done};
  int stack[32], depth = 0;
next:
  goto *steps[*code == '+' ? 1 : *code == '*' ? 2 : *code ? 0 : 3];
push:
  stack[depth++] = *code++ - '0';
  goto next;
add:
  depth--, stack[depth - 1] += stack[depth], code++;
  goto next;
multiply:
  depth--, stack[depth - 1] *= stack[depth], code++;
  goto next;
done:
  return stack[0];
}

KEEP unsigned classify(const char *text) {
  unsigned hash = 0;
  for (size_t i = 0; i < strlen(text); i++) {
    switch (text[i]) {
    case 'a': case 'e': hash = hash * 3 + 1; break;
    case ' ': hash = hash * 5 + 2; break;
    case 'z': continue;
    default: hash = hash * 7 + text[i];
    }
  }
  return hash;
}

int main(void) {
  int items[40];
  for (int i = 0; i < 40; i++) items[i] = (i * 37 + 11) % 53;
  sort(items, 40, ascending);
  printf("%d %d\n", items[0], items[39]);
  sort(items, 40, descending);
  printf("%d %d\n", items[0], items[39]);
  printf("%d %d\n", iterate(twice, 1, 20), iterate(square, 3, 9));
  printf("%d %d\n", alternate(twice, square, 5, 11), total(square, 3, 1, 2, 3));
  struct point a = {1, 9, 0.5}, b = {4, 2, 1.25};
  for (int which = 0; which < 8; which++) printf("%g ", pick(which, &a, &b));
  lanes v = {1, 2, 3, 4};
  v = v * v + items[3];
  __asm__ volatile("" : : "r"(items) : "memory");
  printf("\n%d %u %d %d\n", evaluate("12+34*+5*"), classify("a lazy zebra sees"), v[2], calls);
  return 0;
}
