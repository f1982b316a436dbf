// Exercises the pool runtime. The argument names the case, which exits with 0 if all is well.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void *pool[16];
void poolinit(pool, uint64_t, uint32_t), poolfree(pool, void *), pooldestroy(pool);
void *poolalloc(pool, uint64_t), *poolcalloc(pool, uint64_t, uint64_t);
void *poolrealloc(pool, void *, uint64_t);

// Objects of random sizes come and go, and each keeps its own pattern meanwhile.
static void churn(pool p, unsigned seed, size_t alignment, int steps) {
  enum { SLOTS = 1500 };
  struct { unsigned char *at; size_t bytes; } held[SLOTS] = {0};
  for (int step = 0; step < steps + SLOTS; step++) {
    int index = step < steps ? rand_r(&seed) % SLOTS : step - steps;
    unsigned char *at = held[index].at, pattern = index | 1;
    size_t old = held[index].bytes, bytes = rand_r(&seed) % (rand_r(&seed) % 4 ? 80 : 700);
    for (size_t i = 0; i < old; i++) assert(at[i] == pattern);
    switch (step < steps ? rand_r(&seed) % 4 : 0) {
      case 0:
        poolfree(p, at), at = NULL, bytes = 0;
        break;
      case 1:
        poolfree(p, at), at = poolalloc(p, bytes);
        assert(at);
        break;
      case 2:
        poolfree(p, at), at = poolcalloc(p, bytes, 1);
        for (size_t i = 0; i < bytes; i++) assert(at[i] == 0);
        break;
      default:
        at = poolrealloc(p, at, bytes);
        for (size_t i = 0; i < bytes && i < old; i++) assert(at[i] == pattern);
    }
    assert((uintptr_t)at % alignment == 0);
    if (bytes) memset(at, pattern, bytes);
    held[index].at = at, held[index].bytes = bytes;
  }
}

static void sizes(void) {
  for (uint32_t alignment = 16; alignment <= 1024; alignment *= 4) {
    pool p;
    poolinit(p, alignment == 16 ? 24 : 0, alignment);
    churn(p, 1, alignment, 20000), churn(p, 2, alignment, 5000);
    for (int bytes = 0; bytes < 600; bytes += 7) poolalloc(p, bytes);  // Left to pooldestroy.
    pooldestroy(p);
  }
  churn(NULL, 3, 16, 5000);
}

static void reuse(void) {
  pool p;
  poolinit(p, 24, 16);
  char *first = poolalloc(p, 24), *second = poolalloc(p, 24);
  assert(second == first + 32);
  poolfree(p, first);
  assert(poolalloc(p, 24) == first);
  pooldestroy(p);
  poolinit(p, 0, 16);
  assert(poolalloc(p, 100) == first);
  pooldestroy(p);
}

static void exhaustion(void) {
  pool p;
  poolinit(p, 16, 16);
  assert(!poolcalloc(p, UINT64_C(1) << 32, UINT64_C(1) << 32) && errno == ENOMEM);
  assert(!poolalloc(p, UINT64_MAX) && !poolalloc(NULL, UINT64_MAX));
  setrlimit(RLIMIT_AS, &(struct rlimit){100 << 20, 100 << 20});
  char *small = strcpy(poolalloc(p, 16), "small"), *large = strcpy(poolalloc(p, 999), "large");
  assert(!poolrealloc(p, small, 1 << 30) && !poolrealloc(p, large, 1 << 30));
  assert(!strcmp(small, "small") && !strcmp(large, "large"));
  poolfree(p, large);
  while (poolalloc(p, 16)) continue;
  poolfree(p, small);
  assert(poolalloc(p, 16) == small);
  pooldestroy(p);
  assert(malloc(50 << 20));  // Most of it went back to the system.
}

static pool shared;

static void *work(void *seed) {
  pool own;
  poolinit(own, 0, 16);
  churn(shared, (uintptr_t)seed, 16, 30000), churn(own, (uintptr_t)seed, 16, 5000);
  pooldestroy(own);
  return NULL;
}

static void threads(void) {
  poolinit(shared, 32, 16);
  pthread_t workers[4];
  for (uintptr_t i = 0; i < 4; i++) pthread_create(&workers[i], NULL, work, (void *)i);
  for (int i = 0, status; i < 10; i++) {
    if (fork() == 0) _exit(!poolalloc(shared, 32));
    assert(wait(&status) > 0 && status == 0);
  }
  for (int i = 0; i < 4; i++) pthread_join(workers[i], NULL);
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "sizes")) return sizes(), 0;
  if (!strcmp(argv[1], "reuse")) return reuse(), 0;
  if (!strcmp(argv[1], "exhaustion")) return exhaustion(), 0;
  if (!strcmp(argv[1], "threads")) return threads(), 0;
  return 2;
}
