// Exercises the pool runtime. The argument names the case, which exits with 0 if all is well.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void *pool[16];
void poolinit(pool, uint64_t, uint32_t), poolfree(pool, void *), pooldestroy(pool);
void *poolalloc(pool, uint64_t), *poolcalloc(pool, uint64_t, uint64_t);
void *poolrealloc(pool, void *, uint64_t);
void poolpromise(pool, uint32_t);
enum { NEVER_FREES = 1, ONE_THREAD = 2, NEVER_ENDS = 4 };

static size_t largest = 700;

// Objects of random sizes come and go, and each keeps its own pattern meanwhile.
static void churn(pool p, unsigned seed, size_t alignment, int steps) {
  enum { SLOTS = 1500 };
  struct { unsigned char *at; size_t bytes; } held[SLOTS] = {0};
  for (int step = 0; step < steps + SLOTS; step++) {
    int index = step < steps ? rand_r(&seed) % SLOTS : step - steps;
    unsigned char *at = held[index].at, pattern = index | 1;
    size_t old = held[index].bytes, bytes = rand_r(&seed) % (rand_r(&seed) % 4 ? 80 : largest);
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
  for (uint32_t alignment = 4; alignment <= 1024; alignment *= 4) {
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

// Nodes are as close as their alignment allows, also those of many sizes, and in a large pool.
static void packing(void) {
  for (uint32_t promises = 0; promises <= NEVER_FREES; promises++) {
    pool p;
    poolinit(p, 24, 8), poolpromise(p, promises);
    char *first = poolalloc(p, 24), *second = poolalloc(p, 33), *last = poolalloc(p, 24);
    assert(second == first + 24 && last == second + 40);
    int gaps = 0;
    for (int i = 0; i < 500000; i++) {
      char *next = poolalloc(p, 24);
      gaps += next != last + 24, last = next;
    }
    assert(gaps < 8);
    pooldestroy(p);
  }
}

static long peak_megabytes(void) {
  FILE *status = fopen("/proc/self/status", "r");
  long peak = -1;
  for (char line[200]; fgets(line, sizeof line, status);) sscanf(line, "VmHWM: %ld", &peak);
  return peak / 1024;
}

// The sizes in use keep growing, so no freed node fits a later request by itself.
static void merging(void) {
  enum { SLOTS = 20000 };
  static struct { char *at; size_t bytes; } held[SLOTS];
  pool p;
  poolinit(p, 0, 8);
  unsigned seed = 1;
  for (int step = 0; step < 40 * SLOTS; step++) {
    int i = rand_r(&seed) % SLOTS;
    for (size_t at = 0; at < held[i].bytes; at += 8) assert(held[i].at[at] == (char)i);
    poolfree(p, held[i].at);
    held[i].bytes = 16 + step / SLOTS * 16 + (step > SLOTS ? rand_r(&seed) % 16 : 0);
    held[i].at = memset(poolalloc(p, held[i].bytes), i, held[i].bytes);
  }
  assert(peak_megabytes() < 22);  // 12 are in use.
  largest = 20000, churn(p, 1, 8, 20000);
  pooldestroy(p);
}

static void chunks(void) {
  pool sparse, dense;
  poolinit(sparse, 0, 8), poolinit(dense, 0, 8);
  for (int i = 0; i < 1000; i++) *(char *)poolalloc(sparse, 60000) = 1;
  assert(peak_megabytes() < 16);
  int adjacent = 0;
  char *last = NULL;
  for (int i = 0; i < 200; i++) {
    char *next = memset(poolalloc(dense, 32768), 1, 32768);
    adjacent += next == last + 32768, last = next;
  }
  assert(adjacent > 150);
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

static pool shared, endless;
static void *early[4];

static void *work(void *seed) {
  pool own;
  poolinit(own, 0, 16), poolpromise(own, (uintptr_t)seed % 2 * ONE_THREAD);
  churn(endless, (uintptr_t)seed, 16, 5000);
  poolfree(endless, poolrealloc(endless, early[(uintptr_t)seed], 90));
  churn(shared, (uintptr_t)seed, 16, 30000), churn(own, (uintptr_t)seed, 16, 5000);
  pooldestroy(own);
  return NULL;
}

static void threads(void) {
  poolinit(shared, 32, 16);
  poolinit(endless, 0, 16), poolpromise(endless, NEVER_ENDS);
  for (int i = 0; i < 4; i++) early[i] = poolalloc(endless, i < 2 ? 20 : 2000);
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
  if (!strcmp(argv[1], "packing")) return packing(), 0;
  if (!strcmp(argv[1], "merging")) return merging(), 0;
  if (!strcmp(argv[1], "chunks")) return chunks(), 0;
  if (!strcmp(argv[1], "exhaustion")) return exhaustion(), 0;
  if (!strcmp(argv[1], "threads")) return threads(), 0;
  return 2;
}
