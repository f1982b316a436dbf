#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif

#include "pool_locks.h"

#include <pthread.h>
#include <stdint.h>

enum { LOCKS = 61 };

// One for the pools whose address hashes to it, and a last one for the region.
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

void irls_lock_region(void) {
  if (IRLS_HAS_THREADS) lock(LOCKS);
}

void irls_unlock_region(void) {
  if (IRLS_HAS_THREADS) pthread_mutex_unlock(&locks[LOCKS].mutex);
}
