// The one range of addresses from which all pools get their slabs.
#ifndef IRLS_POOL_REGION_H
#define IRLS_POOL_REGION_H

#include <stdatomic.h>

#include "bits.h"

enum { IRLS_GRAIN = 8, IRLS_SLIVER = 64 * IRLS_GRAIN, IRLS_PAGE = 4096 };

extern struct irls_region {
  // They are read without the lock. `start` is set once, before `bytes` is.
  _Atomic uintptr_t start, bytes;
  // A bit for each grain, for the pool that holds it. No two slabs share a word.
  uint64_t *bits;
} irls_region;

static inline size_t irls_offset_of(const void *address) {
  return (uintptr_t)address - atomic_load_explicit(&irls_region.start, memory_order_relaxed);
}

static inline bool irls_is_in_region(const void *address) {
  size_t bytes = atomic_load_explicit(&irls_region.bytes, memory_order_acquire);
  return irls_offset_of(address) < bytes;
}

// They start at `wanted` if they can. Null if the region cannot grow.
char *irls_take_pages(size_t bytes, const char *wanted);
// They may go back in other portions than they came in.
void irls_release_pages(char *start, size_t bytes);

// A pool's first slabs are slivers of a page. Many pools live for one short call, so each thread
// keeps the free ones that it has had, and takes no lock for them.
typedef struct __attribute__((may_alias)) irls_sliver {
  struct irls_sliver *next;
} irls_sliver;

extern _Thread_local irls_sliver *irls_slivers;

// False if the region cannot grow.
bool irls_stock_slivers(void);
// For one that another thread may have taken, and would never get back from ours.
void irls_share_sliver(void *start);

static inline char *irls_take_sliver(void) {
  if (!irls_slivers && !irls_stock_slivers()) return NULL;
  irls_sliver *first = irls_slivers;
  irls_slivers = first->next;
  return (char *)first;
}

static inline void irls_release_sliver(void *start) {
  ((irls_sliver *)start)->next = irls_slivers;
  irls_slivers = start;
}

#endif
