// Runs compiled functions on the inputs that `compiled.py` sends, and prints a line for each run.
// The callees do what `interpreted.py` has them do.

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 8, MOST_CALLS = 16, ELSEWHERE = 255 };
enum { NOTHING, READS_ARGUMENT, WRITES_ARGUMENT, READS_GLOBAL, WRITES_GLOBAL, HALTS };
typedef unsigned char byte;

extern struct {
  byte (*f)(byte *, byte *, byte, byte);
  byte *g, **cell;
} modules[];

static struct {
  byte module[2], pointers[2], numbers[2], memory[3][SIZE], callees[MOST_CALLS][2];
} input;

// There is room between the buffers, so that a pointer past one does not point into the other.
static _Alignas(8) byte buffers[3][8 * SIZE];
static byte *objects[3] = {buffers[1], buffers[2]};
static int calls;
static sigjmp_buf end;

static void see(const char *what, byte value) { printf("%s %d ", what, value); }

static byte *pointer(byte code) { return code ? objects[code / 16 - 1] + code % 16 : NULL; }

static byte code(byte *at) {
  for (int n = 0; n < 3; n++)
    if ((uintptr_t)at - (uintptr_t)objects[n] < SIZE) return 16 * (n + 1) + (at - objects[n]);
  return at ? ELSEWHERE : 0;
}

static byte *enter(const char *name, byte argument) {
  byte *callee = input.callees[calls++ % MOST_CALLS];
  see(name, argument);
  if (callee[0] == HALTS) {
    see("halt", 0);
    siglongjmp(end, 1);
  }
  return callee;
}

byte get(void) { return enter("get", 0)[1]; }
void use(int value) { enter("use", value); }
byte peek(byte *at) { return *at; }

void take(byte *given) {
  byte *callee = enter("take", code(given)), deed = callee[0];
  byte *at = deed >= READS_GLOBAL ? objects[2] : given;
  if (deed == READS_ARGUMENT || deed == READS_GLOBAL) see("read", *at);
  if (deed == WRITES_ARGUMENT || deed == WRITES_GLOBAL) *at = callee[1];
}

static void run(int number) {
  objects[2] = modules[number].g;
  for (int n = 0; n < 3; n++) memcpy(objects[n], input.memory[n], SIZE);
  *modules[number].cell = NULL;
  calls = 0;
  byte *p = pointer(input.pointers[0]), *q = pointer(input.pointers[1]);
  see("result", modules[number].f(p, q, input.numbers[0], input.numbers[1]));
  for (int n = 0; n < 3 * SIZE; n++)
    see((const char *[]){"A", "B", "g"}[n / SIZE], objects[n / SIZE][n % SIZE]);
  see("cell", code(*modules[number].cell));
}

static void crash(int number) {
  see("signal", number);
  siglongjmp(end, 1);
}

int main(void) {
  int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGALRM};
  for (unsigned n = 0; n < sizeof fatal / sizeof *fatal; n++) signal(fatal[n], crash);
  while (fread(&input, sizeof input, 1, stdin)) {
    alarm(10);
    if (!sigsetjmp(end, 1)) run(input.module[0] + 256 * input.module[1]);
    puts("");
  }
}
