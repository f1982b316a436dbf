// The pool runtime. Small objects are nodes in slabs, with no header each: a freed node is reused
// first, and otherwise the next one is cut from the slab. Large objects come from the system heap,
// and the pool remembers them. A null pool is the system heap itself.
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "descriptor.h"
#include "pool_slabs.h"

// The fast paths stay whole even when this file is compiled without optimization.
#define FAST static inline __attribute__((always_inline))
#define SLOW static __attribute__((noinline))

enum { GRAIN = 16, LARGEST_NODE = 256, SIZES = LARGEST_NODE / GRAIN, INLINE_SLOTS = 4 };

typedef struct __attribute__((may_alias)) node {
  struct node *next;
} node;

// The nodes of one size.
typedef struct {
  node *freed;
  char *unused, *end;
} bin;

typedef struct __attribute__((may_alias)) {
  // Most structures have nodes of one size, whose bin is in the descriptor.
  bin usual;
  uint16_t usual_bytes;  // 0 until it is known.
  uint16_t alignment_log;
  bin *others;
  irls_slab *runs;
  size_t live_nodes;
  // The large objects: a hash set with linear probing, which starts out in `inline_slots`.
  void **slots;
  size_t slot_mask, large_count;
  void *inline_slots[INLINE_SLOTS];
} pool;

_Static_assert(sizeof(pool) <= offsetof(irls_pool, registry), "it must fit the descriptor");

static size_t alignment_of(const pool *p) { return (size_t)GRAIN << p->alignment_log; }

static void *out_of_memory(void) {
  errno = ENOMEM;
  return NULL;
}

// ---- Large objects

static size_t home_of(const pool *p, const void *object) {
  return (size_t)((uintptr_t)object * UINT64_C(0x9E3779B97F4A7C15) >> 32) & p->slot_mask;
}

// The slot that holds the object, or else the empty one where it belongs.
static void **slot_of(const pool *p, const void *object) {
  size_t index = home_of(p, object);
  while (p->slots[index] && p->slots[index] != object) index = (index + 1) & p->slot_mask;
  return &p->slots[index];
}

static bool is_large(const pool *p, const void *object) {
  return p->large_count && *slot_of(p, object);
}

static bool make_room(pool *p) {
  if (!p->slots) {
    p->slots = p->inline_slots;
    p->slot_mask = INLINE_SLOTS - 1;
  }
  size_t capacity = p->slot_mask + 1;
  if (p->large_count < capacity / 4 * 3) return true;
  void **old = p->slots, **grown = calloc(2 * capacity, sizeof *grown);
  if (!grown) return false;
  p->slots = grown;
  p->slot_mask = 2 * capacity - 1;
  for (size_t i = 0; i < capacity; i++)
    if (old[i]) *slot_of(p, old[i]) = old[i];
  if (old != p->inline_slots) free(old);
  return true;
}

static void *remember(pool *p, void *object) {
  if (object) {
    *slot_of(p, object) = object;
    p->large_count++;
  }
  return object;
}

static void forget(pool *p, const void *object) {
  size_t mask = p->slot_mask, hole = (size_t)(slot_of(p, object) - p->slots);
  // Close the hole, so that no search stops short of its object.
  for (size_t i = (hole + 1) & mask; p->slots[i]; i = (i + 1) & mask) {
    if (((i - home_of(p, p->slots[i])) & mask) >= ((i - hole) & mask)) {
      p->slots[hole] = p->slots[i];
      hole = i;
    }
  }
  p->slots[hole] = NULL;
  p->large_count--;
}

static bool malloc_aligns_for(const pool *p) { return alignment_of(p) <= _Alignof(max_align_t); }

static void *allocate_large(pool *p, size_t bytes, bool zeroed) {
  if (!make_room(p)) return NULL;
  if (malloc_aligns_for(p)) return remember(p, zeroed ? calloc(1, bytes) : malloc(bytes));
  void *object;
  if (posix_memalign(&object, alignment_of(p), bytes) != 0) return out_of_memory();
  return remember(p, zeroed ? memset(object, 0, bytes) : object);
}

static void *resize_large(pool *p, void *old, size_t bytes) {
  // Only `realloc` knows the old size, so it runs even where it aligns too little.
  void *aligned = NULL;
  if (!malloc_aligns_for(p) && posix_memalign(&aligned, alignment_of(p), bytes) != 0)
    return out_of_memory();
  forget(p, old);
  void *resized = realloc(old, bytes);
  if (!resized) {
    remember(p, old);
    free(aligned);
    return NULL;
  }
  if (!aligned) return remember(p, resized);
  memcpy(aligned, resized, bytes);
  free(resized);
  return remember(p, aligned);
}

// ---- Nodes

// The size of the node that would hold so many bytes, or 0 if they make a large object.
FAST size_t node_bytes_for(const pool *p, uint64_t bytes) {
  size_t alignment = alignment_of(p);
  if (bytes > LARGEST_NODE || alignment > LARGEST_NODE) return 0;
  return bytes ? ((size_t)bytes + alignment - 1) & -alignment : alignment;
}

FAST size_t bytes_of(const void *object) {
  return ((irls_slab *)((uintptr_t)object & -(uintptr_t)IRLS_SLAB_BYTES))->node_bytes;
}

FAST bin *bin_of(pool *p, size_t node_bytes) {
  return node_bytes == p->usual_bytes ? &p->usual : &p->others[node_bytes / GRAIN - 1];
}

// Null if the bin needs a new slab.
FAST void *take(pool *p, bin *from, size_t node_bytes) {
  void *object = from->freed;
  if (object) {
    from->freed = from->freed->next;
  } else if (from->unused != from->end) {
    object = from->unused;
    from->unused += node_bytes;
  } else {
    return NULL;
  }
  p->live_nodes++;
  return object;
}

SLOW void *take_from_new_slab(pool *p, bin *from, size_t node_bytes) {
  irls_slab *slab = irls_take_slab(&p->runs);
  if (!slab) return out_of_memory();
  slab->node_bytes = (uint16_t)node_bytes;
  size_t first = alignment_of(p);  // At least the header.
  from->unused = (char *)slab + first;
  from->end = from->unused + (IRLS_SLAB_BYTES - first) / node_bytes * node_bytes;
  return take(p, from, node_bytes);
}

// An empty pool gives up its slabs: other pools can use them, and new nodes are in order again.
SLOW void start_afresh(pool *p) {
  if (!p->runs || p->runs->ordinal < SIZES) return;  // Too few to be worth it.
  irls_release_slabs(p->runs);
  p->runs = NULL;
  p->usual = (bin){0};
  if (p->others) memset(p->others, 0, SIZES * sizeof *p->others);
}

FAST void give_back(pool *p, bin *to, node *object) {
  object->next = to->freed;
  to->freed = object;
  if (--p->live_nodes == 0) start_afresh(p);
}

// ---- Any object, with the pool locked

static void *allocate(pool *p, uint64_t bytes, bool zeroed) {
  size_t node_bytes = node_bytes_for(p, bytes);
  if (!node_bytes)
    return bytes > PTRDIFF_MAX ? out_of_memory() : allocate_large(p, bytes + !bytes, zeroed);
  if (!p->usual_bytes) p->usual_bytes = (uint16_t)node_bytes;
  if (node_bytes != p->usual_bytes && !p->others) {
    if (!(p->others = calloc(SIZES, sizeof *p->others))) return NULL;
  }
  bin *from = bin_of(p, node_bytes);
  void *object = take(p, from, node_bytes);
  if (!object) object = take_from_new_slab(p, from, node_bytes);
  return object && zeroed ? memset(object, 0, node_bytes) : object;
}

static void release(pool *p, void *object) {
  if (is_large(p, object)) {
    forget(p, object);
    free(object);
  } else {
    give_back(p, bin_of(p, bytes_of(object)), object);
  }
}

static void *resize(pool *p, void *old, uint64_t bytes) {
  if (!old) return allocate(p, bytes, false);
  if (bytes > PTRDIFF_MAX) return out_of_memory();
  if (!bytes) {  // As glibc does.
    release(p, old);
    return NULL;
  }
  if (is_large(p, old)) return resize_large(p, old, (size_t)bytes);
  size_t old_bytes = bytes_of(old);
  if (bytes <= old_bytes) return old;
  void *moved = allocate(p, bytes, false);
  if (moved) {
    memcpy(moved, old, old_bytes);
    release(p, old);
  }
  return moved;
}

// No thread can start between these two, for only the one thread could start it.
FAST bool enter(pool *p) {
  bool is_locked = IRLS_HAS_THREADS;
  if (is_locked) irls_lock_pool(p);
  return is_locked;
}

FAST void *leave(pool *p, bool is_locked, void *result) {
  if (is_locked) irls_unlock_pool(p);
  return result;
}

SLOW void *allocate_anywhere(pool *p, uint64_t bytes, bool zeroed) {
  if (!p) {
    if (bytes > PTRDIFF_MAX) return out_of_memory();
    return zeroed ? calloc(1, (size_t)bytes) : malloc((size_t)bytes);
  }
  bool is_locked = enter(p);
  return leave(p, is_locked, allocate(p, bytes, zeroed));
}

SLOW void release_anywhere(pool *p, void *object) {
  if (!p) {
    free(object);
    return;
  }
  bool is_locked = enter(p);
  release(p, object);
  leave(p, is_locked, NULL);
}

// ---- What rewritten code calls

void poolinit(irls_pool *descriptor, uint64_t node_size_hint, uint32_t alignment) {
  if (!descriptor) return;
  *descriptor = (irls_pool){0};
  pool *p = (pool *)descriptor;
  while (alignment_of(p) < alignment && p->alignment_log < 27) p->alignment_log++;
  if (node_size_hint) p->usual_bytes = (uint16_t)node_bytes_for(p, node_size_hint);
}

void *poolalloc(irls_pool *descriptor, uint64_t bytes) {
  pool *p = (pool *)descriptor;
  if (p && !IRLS_HAS_THREADS && p->usual_bytes - bytes < GRAIN && bytes <= LARGEST_NODE) {
    void *object = take(p, &p->usual, p->usual_bytes);
    if (object) return object;
  }
  return allocate_anywhere(p, bytes, false);
}

void *poolcalloc(irls_pool *descriptor, uint64_t count, uint64_t bytes) {
  uint64_t total;
  if (__builtin_mul_overflow(count, bytes, &total)) return out_of_memory();
  return allocate_anywhere((pool *)descriptor, total, true);
}

void *poolrealloc(irls_pool *descriptor, void *old, uint64_t bytes) {
  pool *p = (pool *)descriptor;
  if (!p) return bytes > PTRDIFF_MAX ? out_of_memory() : realloc(old, (size_t)bytes);
  bool is_locked = enter(p);
  return leave(p, is_locked, resize(p, old, bytes));
}

void poolfree(irls_pool *descriptor, void *object) {
  pool *p = (pool *)descriptor;
  if (!object) return;
  // With nodes of one size only, there is no need to look at the slab.
  if (p && !IRLS_HAS_THREADS && !p->others && !p->large_count)
    give_back(p, &p->usual, object);
  else
    release_anywhere(p, object);
}

void pooldestroy(irls_pool *descriptor) {
  if (!descriptor) return;
  pool *p = (pool *)descriptor;
  if (descriptor->registry) irls_release_registry(descriptor);
  if (p->runs) irls_release_slabs(p->runs);
  if (p->others) free(p->others);
  if (p->large_count)
    for (size_t i = 0; i <= p->slot_mask; i++) free(p->slots[i]);
  if (p->slots && p->slots != p->inline_slots) free(p->slots);
  *descriptor = (irls_pool){0};
}
