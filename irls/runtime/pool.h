// What a pool is made of. An object is either a node, which lies in one of the pool's slabs and has
// no header, or an outsider, which comes from the system heap.
#ifndef IRLS_POOL_H
#define IRLS_POOL_H

#include "pool_region.h"

// The fast paths stay whole even when the runtime is compiled without optimization.
#define FAST static inline __attribute__((always_inline))

enum { LARGEST_BINNED = 512, HOLE_CLASSES = 14, INLINE_SLOTS = 4 };

// A node that is free. Only a hole knows its size.
typedef struct __attribute__((may_alias)) spare {
  struct spare *next;
  size_t bytes;
} spare;

// It stands at the end of its slab, so that the nodes start on a cache line.
typedef struct __attribute__((may_alias)) slab {
  struct slab *next;
  char *start;
} slab;

// The free memory of a mixed pool.
typedef struct {
  spare *bins[LARGEST_BINNED / IRLS_GRAIN + 1];  // By size.
  spare *holes[HOLE_CLASSES];                    // By the logarithm of the size.
  size_t idle_after_merging;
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
    spares *spares;  // If it is mixed. Null until something is freed.
  };
  size_t live_bytes, slab_bytes;
  slab *slabs;
  uint32_t usual_bytes;  // 0 unless it is uniform.
  uint16_t node_limit;   // What is smaller than this is a node, without further ado.
  uint16_t alignment_mask;
  uint8_t kind, alignment_log, sample_pages, until_sample;
  bool is_private, fills_pages;
  outsiders outsiders;
} pool;

static inline size_t alignment_of(const pool *p) { return (size_t)1 << p->alignment_log; }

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

// Makes the unused part hold so many bytes. False if the region cannot grow.
bool irls_make_room(pool *p, size_t bytes);
// Makes a uniform pool a mixed one.
void irls_mix(pool *p);
// For a node of a mixed pool.
void irls_keep_spare(pool *p, void *node, size_t bytes);
// Ends all nodes.
void irls_release_nodes(pool *p);

// ---- pool_outsiders.c

// Whether valgrind's memcheck or AddressSanitizer watches the system heap.
bool irls_is_heap_watched(void);
// For a size of `node_limit` or more.
bool irls_is_better_outside(pool *p, size_t bytes);
void *irls_allocate_outsider(pool *p, size_t bytes, bool zeroed);
void *irls_resize_outsider(pool *p, void *old, size_t bytes);
void irls_release_outsider(pool *p, void *object);
void irls_release_outsiders(pool *p);

#endif
