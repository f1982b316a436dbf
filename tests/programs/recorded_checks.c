// Checks that only record their arguments, in order. Link it with the runtime's worker.c.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t count, digest, elsewhere;
static pthread_t main_thread;
static uintptr_t first;  // Addresses differ from run to run, and their distances do not.

static void record(int kind, void *pointer) {
  if (!first) first = (uintptr_t)pointer;
  digest = (digest * 31 + kind) * 1000003 + ((uintptr_t)pointer - first);
  count++;
  elsewhere += !pthread_equal(pthread_self(), main_thread);
}

void poolregister(void *pool, void *object, size_t bytes) {}
void poolunregister(void *pool, void *object) {}
void poolcheck(void *pool, void *pointer) { record(1, pointer); }
void *boundscheck(void *pool, void *source, void *result) {
  record(2, source);
  record(3, result);
  return result;
}
void poolcheck_twin(void *, void *) __asm__("poolcheck.serial")
    __attribute__((alias("poolcheck")));
void *boundscheck_twin(void *, void *, void *) __asm__("boundscheck.serial")
    __attribute__((alias("boundscheck")));

__attribute__((constructor)) static void begin(void) { main_thread = pthread_self(); }

__attribute__((destructor)) static void end(void) {
  printf("%lu checks, digest %lx\n", count, digest);
  fprintf(stderr, "%lu", elsewhere);
}
