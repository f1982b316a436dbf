// What a pool is made of. An object is either a node, which lies in one of the pool's slabs and has
// no header, or an outsider, which comes from the system heap.
#ifndef IRLS_POOL_H
#define IRLS_POOL_H

#include "forking.h"
#include "pool_region.h"

// The fast paths stay whole even when the runtime is compiled without optimization.
#define FAST static inline __attribute__((always_inline))
#define USUALLY(condition) __builtin_expect(!!(condition), 1)
#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum {
  // Each size up to this has a bin. Beyond it, sixteen sizes in each doubling have one.
  LARGEST_EXACT = 512,
  LARGEST_BINNED = 16 * LARGEST_EXACT,
  BINS = LARGEST_EXACT / IRLS_GRAIN + 4 * 16 + 1,
  HOLE_CLASSES = 14,
  INLINE_SLOTS = 4,
};

// A node that is free. Only a hole knows its size.
typedef struct __attribute__((may_alias)) spare {
  struct spare *next;
  size_t bytes;
} spare;

FAST void *pop(spare **list) {
  spare *node = *list;
  *list = node->next;
  return node;
}

FAST void push(spare **list, spare *node) {
  node->next = *list;
  *list = node;
}

// It stands at the end of its slab, so that the nodes start on a cache line.
typedef struct __attribute__((may_alias)) slab {
  struct slab *next;
  char *start;
} slab;

// The free memory of a mixed pool.
typedef struct {
  spare *bins[BINS];
  spare *holes[HOLE_CLASSES];  // By the logarithm of the size.
  size_t taken_since_merging;  // In holes and new slabs.
} spares;

typedef enum {
  UNIFORM,  // All nodes so far have one size.
  MIXED,    // The region's bits tell their sizes.
  GROWING,  // None is ever freed, so their sizes do not matter.
} pool_kind;

// A hash set with linear probing, which starts out in `inline_slots`.
typedef struct {
  void **slots, *inline_slots[INLINE_SLOTS];
  uint32_t mask, count;
  // An outsider that will show whether the program fills objects of many pages.
  char *sample;
} outsiders;

typedef struct __attribute__((may_alias)) {
  // New nodes of all sizes are cut from here, one after the other.
  char *unused, *end;
  union {
    spare *freed;    // If it is uniform.
    spares *spares;  // If it is mixed, has freed something, and has outgrown a sliver.
  };
  size_t live_bytes, slab_bytes;
  slab *slabs;
  uint32_t usual_bytes;  // 0 unless it is uniform and has had a node.
  uint32_t alignment_mask;
  uint16_t node_limit;  // What is smaller than this is a node, without further ado.
  uint8_t kind, sample_pages, until_sample;
  bool is_private, is_endless, fills_pages;
  outsiders outsiders;
} pool;

FAST bool needs_lock(const pool *p) { return RARELY(IRLS_HAS_THREADS) && !p->is_private; }

FAST size_t alignment_of(const pool *p) { return (size_t)p->alignment_mask + 1; }

FAST bool malloc_aligns_for(const pool *p) { return alignment_of(p) <= _Alignof(max_align_t); }

// With it, the room in a slab is a multiple of the alignment.
FAST size_t footer_bytes(const pool *p) { return (size_t)(p->alignment_mask | 15) + 1; }

// ---- pool_nodes.c
//
// In a mixed pool, a node or a spare in a bin has only the bit of its last grain set, a hole has
// all its bits set, and the unused part none. A node has two grains or more, so these never look
// alike.

FAST size_t grain_of(const void *address) { return irls_offset_of(address) / IRLS_GRAIN; }

FAST void mark_end(const char *end) { irls_set_bit(irls_region.bits, grain_of(end) - 1); }

FAST size_t marked_bytes(const void *node) {
  size_t first = grain_of(node);
  return (irls_find_bit(irls_region.bits, first, SIZE_MAX, true) + 1 - first) * IRLS_GRAIN;
}

FAST bool fits_sliver(const pool *p, size_t bytes) {
  return bytes + footer_bytes(p) <= IRLS_SLIVER;
}

// Makes the unused part hold so many bytes. False if the region cannot grow.
bool irls_make_room(pool *p, size_t bytes);
// Makes a uniform pool a mixed one.
void irls_mix(pool *p);
// These are for a mixed pool. The first gives null if it needs room, and may round the size up.
void *irls_take_spare(pool *p, size_t *bytes);
void irls_keep_spare(pool *p, void *node, size_t bytes);
// Ends all nodes.
void irls_release_nodes(pool *p);

// ---- pool_outsiders.c

// For a size of `node_limit` or more.
bool irls_is_better_outside(pool *p, size_t bytes);
void *irls_allocate_outsider(pool *p, size_t bytes, bool zeroed);
void *irls_resize_outsider(pool *p, void *old, size_t bytes);
void irls_release_outsider(pool *p, void *object);
void irls_release_outsiders(pool *p);

#endif
