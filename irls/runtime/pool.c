// The pool runtime's entry points. A freed node is reused for the next of its size, and otherwise
// a node follows the one before it, whatever their sizes. A null pool is the system heap itself.
#include "pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "descriptor.h"
#include "pool_locks.h"

#define SLOW static __attribute__((noinline))

enum {
  LEAST_NODE = 2 * IRLS_GRAIN,
  LARGEST_USUAL_NODE = 1024,
  MOST_NODE_ALIGNMENT = 256,
  // An empty pool with more than this gives it up: other pools can use it, and new nodes are in
  // order again.
  MOST_KEPT_WHEN_EMPTY = 64 << 10,
};

// What `poolpromise` takes. `irls/transforms/memory/pool_allocate/shapes.py` has the same.
enum { NEVER_FREES = 1, ONE_THREAD = 2 };

_Static_assert(sizeof(pool) <= offsetof(irls_pool, registry), "it must fit the descriptor");

static void *out_of_memory(void) {
  errno = ENOMEM;
  return NULL;
}

// ---- Nodes

FAST size_t node_bytes_for(const pool *p, size_t bytes) {
  return ((bytes < LEAST_NODE ? LEAST_NODE : bytes) + p->alignment_mask) & ~(size_t)p->alignment_mask;
}

FAST void *pop(spare **list) {
  spare *node = *list;
  *list = node->next;
  return node;
}

FAST void push(spare **list, spare *node) {
  node->next = *list;
  *list = node;
}

// Null if the pool must first make room, or become mixed.
FAST void *take(pool *p, size_t bytes) {
  void *node;
  bool is_mixed = false;
  if (bytes == p->usual_bytes) {
    if (p->freed) return p->live_bytes += bytes, pop(&p->freed);
  } else if (p->kind == MIXED) {
    is_mixed = true;
    if (p->spares && bytes <= LARGEST_BINNED && p->spares->bins[bytes / IRLS_GRAIN])
      return p->live_bytes += bytes, pop(&p->spares->bins[bytes / IRLS_GRAIN]);
  } else if (p->kind == UNIFORM) {
    return NULL;
  }
  if ((uintptr_t)p->end - (uintptr_t)p->unused < bytes) return NULL;
  node = p->unused;
  p->unused += bytes;
  p->live_bytes += bytes;
  if (is_mixed) mark_end(p->unused);
  return node;
}

static void *take_anyhow(pool *p, size_t bytes) {
  if (p->kind == UNIFORM && bytes != p->usual_bytes) {
    if (p->slabs) irls_mix(p);
    else p->usual_bytes = (uint32_t)bytes;
  }
  void *node = take(p, bytes);
  return node || !irls_make_room(p, bytes) ? node : take(p, bytes);
}

FAST size_t bytes_of(const pool *p, const void *node) {
  return p->usual_bytes ? p->usual_bytes : marked_bytes(node);
}

FAST void give_back(pool *p, void *node) {
  size_t bytes = bytes_of(p, node);
  p->live_bytes -= bytes;
  if (!p->live_bytes && p->slab_bytes > MOST_KEPT_WHEN_EMPTY) irls_release_nodes(p);
  else if (p->usual_bytes) push(&p->freed, node);
  else if (p->spares && bytes <= LARGEST_BINNED) push(&p->spares->bins[bytes / IRLS_GRAIN], node);
  else irls_keep_spare(p, node, bytes);
}

// ---- Any object, with the pool locked

static void *allocate(pool *p, size_t bytes, bool zeroed) {
  if (bytes < p->node_limit || !irls_is_better_outside(p, bytes)) {
    void *node = take_anyhow(p, node_bytes_for(p, bytes));
    if (node) return zeroed ? memset(node, 0, bytes) : node;
  }
  return irls_allocate_outsider(p, bytes + !bytes, zeroed);
}

FAST void release(pool *p, void *object) {
  if (irls_is_in_region(object)) give_back(p, object);
  else irls_release_outsider(p, object);
}

static void *resize(pool *p, void *old, size_t bytes) {
  if (!old) return allocate(p, bytes, false);
  if (!bytes) {  // As glibc does.
    release(p, old);
    return NULL;
  }
  if (!irls_is_in_region(old)) return irls_resize_outsider(p, old, bytes);
  size_t old_bytes = bytes_of(p, old);
  if (bytes <= old_bytes && old_bytes - bytes <= old_bytes / 8 + LEAST_NODE) return old;
  // An array that keeps growing is better off where it can often grow in place.
  void *moved = bytes < p->node_limit ? allocate(p, bytes, false)
                                      : irls_allocate_outsider(p, bytes, false);
  if (moved) {
    memcpy(moved, old, bytes < old_bytes ? bytes : old_bytes);
    release(p, old);
  }
  return moved;
}

FAST bool needs_lock(const pool *p) { return IRLS_HAS_THREADS && !p->is_private; }

// No thread can start between these two, for only the one thread could start it.
FAST bool enter(pool *p) {
  bool is_locked = needs_lock(p);
  if (is_locked) irls_lock_pool(p);
  return is_locked;
}

FAST void *leave(pool *p, bool is_locked, void *result) {
  if (is_locked) irls_unlock_pool(p);
  return result;
}

SLOW void *allocate_anywhere(pool *p, uint64_t bytes, bool zeroed) {
  if (bytes > PTRDIFF_MAX) return out_of_memory();
  if (!p) return zeroed ? calloc(1, (size_t)bytes) : malloc((size_t)bytes);
  bool is_locked = enter(p);
  return leave(p, is_locked, allocate(p, (size_t)bytes, zeroed));
}

SLOW void release_with_lock(pool *p, void *object) {
  irls_lock_pool(p);
  release(p, object);
  irls_unlock_pool(p);
}

FAST void *take_quickly(pool *p, uint64_t bytes) {
  bool is_easy = p && !needs_lock(p) && bytes < p->node_limit;
  return is_easy ? take(p, node_bytes_for(p, (size_t)bytes)) : NULL;
}

// ---- What rewritten code calls

void poolinit(irls_pool *descriptor, uint64_t node_size_hint, uint32_t alignment) {
  if (!descriptor) return;
  *descriptor = (irls_pool){0};
  pool *p = (pool *)descriptor;
  // 0 leaves it to us.
  uint32_t mask = (alignment ? alignment - 1 : _Alignof(max_align_t) - 1) | (IRLS_GRAIN - 1);
  p->alignment_log = (uint8_t)(32 - __builtin_clz(mask));
  // A checker knows all about an outsider: its bounds, and who allocated and who freed it.
  if (mask >= MOST_NODE_ALIGNMENT || irls_is_heap_watched()) return;
  p->alignment_mask = (uint16_t)(alignment_of(p) - 1);
  p->node_limit = LARGEST_USUAL_NODE + 1;
  size_t expected = node_size_hint < p->node_limit ? (size_t)node_size_hint : 0;
  p->usual_bytes = (uint32_t)node_bytes_for(p, expected);
}

// It follows `poolinit` at once. A module that calls it has a weak definition that does nothing.
void poolpromise(irls_pool *descriptor, uint32_t promises) {
  pool *p = (pool *)descriptor;
  p->is_private = promises & ONE_THREAD;
  if (promises & NEVER_FREES) {
    p->kind = GROWING;
    p->usual_bytes = 0;
  }
}

void *poolalloc(irls_pool *descriptor, uint64_t bytes) {
  void *node = take_quickly((pool *)descriptor, bytes);
  return node ? node : allocate_anywhere((pool *)descriptor, bytes, false);
}

void *poolcalloc(irls_pool *descriptor, uint64_t count, uint64_t bytes) {
  uint64_t total;
  if (__builtin_mul_overflow(count, bytes, &total)) return out_of_memory();
  void *node = take_quickly((pool *)descriptor, total);
  return node ? memset(node, 0, (size_t)total) : allocate_anywhere((pool *)descriptor, total, true);
}

void *poolrealloc(irls_pool *descriptor, void *old, uint64_t bytes) {
  pool *p = (pool *)descriptor;
  if (bytes > PTRDIFF_MAX) return out_of_memory();
  if (!p) return realloc(old, (size_t)bytes);
  bool is_locked = enter(p);
  return leave(p, is_locked, resize(p, old, (size_t)bytes));
}

void poolfree(irls_pool *descriptor, void *object) {
  pool *p = (pool *)descriptor;
  if (!object) return;
  if (!p) free(object);
  else if (needs_lock(p)) release_with_lock(p, object);
  else release(p, object);
}

void pooldestroy(irls_pool *descriptor) {
  if (!descriptor) return;
  pool *p = (pool *)descriptor;
  if (descriptor->registry) irls_release_registry(descriptor);
  irls_release_nodes(p);
  if (p->outsiders.slots) irls_release_outsiders(p);
  *descriptor = (irls_pool){0};
}
