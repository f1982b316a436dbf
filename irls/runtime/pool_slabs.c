// A pool's first slabs come one by one, so that a small pool stays small. Later ones come in long
// runs, which keep a large structure contiguous and can go back to the system.
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif

#include "pool_slabs.h"

#include <pthread.h>
#include <sys/mman.h>

#ifndef MAP_POPULATE
#define MAP_POPULATE 0
#endif

enum {
  SINGLE_SLABS = 32,
  RUN_SLABS = 32,
  RUN_BYTES = RUN_SLABS * IRLS_SLAB_BYTES,
  MOST_SPARE_RUNS = (32 << 20) / RUN_BYTES,
  LOCKS = 61,
};

_Static_assert(sizeof(irls_slab) <= IRLS_SLAB_HEADER_BYTES, "nodes follow the header");

// ---- Locks

// One for the pools whose address hashes to it, and a last one for the spare slabs.
static struct {
  _Alignas(64) pthread_mutex_t mutex;
} locks[LOCKS + 1];
static pthread_once_t locks_made = PTHREAD_ONCE_INIT;

static void make_locks(void) {
  for (int i = 0; i <= LOCKS; i++) pthread_mutex_init(&locks[i].mutex, NULL);
}

static void lock(size_t index) {
  pthread_once(&locks_made, make_locks);
  pthread_mutex_lock(&locks[index].mutex);
}

static void lock_all(void) {
  for (size_t i = 0; i <= LOCKS; i++) lock(i);
}

static void unlock_all(void) {
  for (int i = 0; i <= LOCKS; i++) pthread_mutex_unlock(&locks[i].mutex);
}

IRLS_GUARDS_LOCKS static void guard_forks(void) {
  pthread_atfork(lock_all, unlock_all, unlock_all);
}

void irls_lock_pool(const void *pool) { lock((uintptr_t)pool % LOCKS); }

void irls_unlock_pool(const void *pool) {
  pthread_mutex_unlock(&locks[(uintptr_t)pool % LOCKS].mutex);
}

static void lock_spares(void) {
  if (IRLS_HAS_THREADS) lock(LOCKS);
}

static void unlock_spares(void) {
  if (IRLS_HAS_THREADS) pthread_mutex_unlock(&locks[LOCKS].mutex);
}

// ---- Spare slabs

static irls_slab *spare_slabs, *spare_runs;
static size_t spare_run_count;

static irls_slab *slab_at(irls_slab *run, size_t index) {
  return (irls_slab *)((char *)run + index * IRLS_SLAB_BYTES);
}

static void push(irls_slab **list, irls_slab *slab) {
  slab->next = *list;
  *list = slab;
}

static irls_slab *pop(irls_slab **list) {
  irls_slab *slab = *list;
  *list = slab->next;
  return slab;
}

static irls_slab *take_run(int further_flags) {
  if (spare_runs) {
    spare_run_count--;
    return pop(&spare_runs);
  }
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | further_flags;
  void *run = mmap(NULL, RUN_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
  return run == MAP_FAILED ? NULL : run;
}

static irls_slab *take_single(void) {
  // Its pages stay untouched, and so cost nothing, until they are needed.
  static irls_slab *run;
  static size_t used = RUN_SLABS;
  if (spare_slabs) return pop(&spare_slabs);
  if (used == RUN_SLABS) {
    if (!(run = take_run(0))) return NULL;
    used = 0;
  }
  return slab_at(run, used++);
}

irls_slab *irls_take_slab(irls_slab **runs) {
  irls_slab *last = *runs;
  if (last && last->used < last->length) return slab_at(last, last->used++);

  int ordinal = last ? last->ordinal + (last->ordinal < SINGLE_SLABS) : 0;
  bool is_single = ordinal < SINGLE_SLABS;
  lock_spares();
  // A large pool will fill its run, and faulting the pages in together costs far less.
  irls_slab *run = is_single ? take_single() : take_run(MAP_POPULATE);
  unlock_spares();
  if (!run) return NULL;
  *run = (irls_slab){.length = is_single ? 1 : RUN_SLABS, .used = 1, .ordinal = (uint8_t)ordinal};
  push(runs, run);
  return run;
}

void irls_release_slabs(irls_slab *runs) {
  lock_spares();
  while (runs) {
    irls_slab *run = pop(&runs);
    if (run->length == 1) {
      push(&spare_slabs, run);
    } else if (spare_run_count < MOST_SPARE_RUNS || munmap(run, RUN_BYTES) != 0) {
      push(&spare_runs, run);
      spare_run_count++;
    }
  }
  unlock_spares();
}
