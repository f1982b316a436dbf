// Where pools get their slabs, and the locks that guard both once the process has threads.
#ifndef IRLS_POOL_SLABS_H
#define IRLS_POOL_SLABS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "forking.h"

enum { IRLS_SLAB_BYTES = 4096, IRLS_SLAB_HEADER_BYTES = 16 };

// The header of a slab, which is aligned to its size and holds nodes of one size.
typedef struct irls_slab {
  // Slabs are taken and given back in runs. These fields count only in a run's first slab.
  struct irls_slab *next;
  uint8_t length;   // The slabs in the run.
  uint8_t used;     // How many of them are handed out.
  uint8_t ordinal;  // How many runs the pool had before, until it takes long ones.

  uint16_t node_bytes;
} irls_slab;

// Adds a slab to a pool's list of runs, and returns it. Null if memory has run out.
irls_slab *irls_take_slab(irls_slab **runs);
void irls_release_slabs(irls_slab *runs);

// The lock is not in the descriptor, so that `fork` can take them all.
void irls_lock_pool(const void *pool);
void irls_unlock_pool(const void *pool);

#endif
