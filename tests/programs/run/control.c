// Every way to get somewhere: jumps, tables, constructors, exit handlers and tail calls.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
static jmp_buf buffer;
static _Thread_local int depth;

__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor(150))) static void first(void) { puts("first"); }
__attribute__((destructor)) static void last(void) { puts("last"); }
static void goodbye(void) { puts("goodbye"); }
extern void absent(void) __attribute__((weak));
int twice(int n) { return 2 * n; }
int doubled(int) __attribute__((alias("twice")));
int old_style();

APART static void dive(int n) {
  char room[n + 1];
  room[n] = ++depth;
  if (n == 0) longjmp(buffer, room[n]);
  dive(n - 1);
}

APART static int threaded(const char *code) {
  static const int offsets[] = {&&add - &&add, &&twice - &&add, &&stop - &&add};
  int value = 1;
  goto *(&&add + offsets[*code++ - '0']);
add:
  value += 3;
  goto *(&&add + offsets[*code++ - '0']);
twice:
  value *= 2;
  goto *(&&add + offsets[*code++ - '0']);
stop:
  return value;
}

APART static const char *name(int n) {
  switch (n) {
    case 0: return "zero";
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    default: return "many";
  }
}

APART static void unrolled(char *to, const char *from, int count) {
  int rounds = (count + 2) / 3;
  switch (count % 3) {
    case 0: do { *to++ = *from++;
    case 2:      *to++ = *from++;
    case 1:      *to++ = *from++;
            } while (--rounds);
  }
}

APART static int is_odd(int n);
APART static int is_even(int n) { if (!n) return 1; __attribute__((musttail)) return is_odd(n - 1); }
APART static int is_odd(int n) { if (!n) return 0; __attribute__((musttail)) return is_even(n - 1); }
APART static long deep(int n) { return n ? deep(n - 1) * 3 % 1000 + 1 : 0; }

int main(int argc, char **argv) {
  atexit(goodbye);
  volatile int rounds = 0;
  int code = setjmp(buffer);
  printf("%d %d\n", code, rounds);
  if (rounds++ < 2) dive(3);
  char copy[8];
  unrolled(copy, "copying", 8);
  printf("%d %s %s %s\n", threaded("01102"), name(argc + 1), copy, argv[argc] ? "?" : "end");
  printf("%d %ld %d %d %d\n", is_even(300001), deep(50000), !absent, doubled(4), old_style(1, 2));
  exit(3);
}

int old_style(int a, int b) { return a - b; }
