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

// A slab is a sliver or whole pages, and is aligned likewise. Pages start at `wanted` if they can.
// Null if the region cannot grow.
char *irls_take_slab(size_t bytes, const char *wanted);
// Pages may go back in other portions than they came in.
void irls_release_slab(char *slab, size_t bytes);

#endif
