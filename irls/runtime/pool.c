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
enum { NEVER_FREES = 1, ONE_THREAD = 2, NEVER_ENDS = 4 };

_Static_assert(sizeof(pool) <= offsetof(irls_pool, registry), "it must fit the descriptor");

static void *out_of_memory(void) {
  errno = ENOMEM;
  return NULL;
}

// ---- Checkers

#ifdef __ELF__
__attribute__((weak)) int __asan_address_is_poisoned(const volatile void *);
#define HAS_ADDRESS_SANITIZER (__asan_address_is_poisoned != NULL)
#else
#include <dlfcn.h>
#define HAS_ADDRESS_SANITIZER (dlsym(RTLD_DEFAULT, "__asan_address_is_poisoned") != NULL)
#endif

SLOW bool has_checker(void) {
  const char *preloaded = getenv("LD_PRELOAD");
  return HAS_ADDRESS_SANITIZER || (preloaded && strstr(preloaded, "vgpreload_memcheck"));
}

// It is 0 if valgrind's memcheck or AddressSanitizer watches. They know all about an outsider: its
// bounds, and who allocated and who freed it.
FAST uint16_t node_limit(void) {
  static _Atomic int known = -1;
  int limit = atomic_load_explicit(&known, memory_order_relaxed);
  if (RARELY(limit < 0)) known = limit = has_checker() ? 0 : LARGEST_USUAL_NODE + 1;
  return (uint16_t)limit;
}

// ---- Nodes

FAST size_t node_bytes_for(const pool *p, size_t bytes) {
  size_t mask = p->alignment_mask;
  return ((bytes < LEAST_NODE ? LEAST_NODE : bytes) + mask) & ~mask;
}

FAST bool has_room(const pool *p, size_t bytes) {
  return (uintptr_t)p->end - (uintptr_t)p->unused >= bytes;
}

FAST void *cut(pool *p, size_t bytes, bool is_mixed) {
  if (RARELY(!has_room(p, bytes))) return NULL;
  char *node = p->unused;
  p->unused += bytes;
  p->live_bytes += bytes;
  if (is_mixed) mark_end(p->unused);
  return node;
}

FAST void *reuse(pool *p, spare **list, size_t bytes) {
  p->live_bytes += bytes;
  return pop(list);
}

// Null unless it is easy.
FAST void *take(pool *p, size_t bytes) {
  if (USUALLY(bytes == p->usual_bytes))
    return p->freed ? reuse(p, &p->freed, bytes) : cut(p, bytes, false);
  if (p->kind == GROWING) return cut(p, bytes, false);
  if (p->kind == UNIFORM || bytes > LARGEST_EXACT) return NULL;
  if (!p->spares || !p->spares->bins[bytes / IRLS_GRAIN]) return cut(p, bytes, true);
  return reuse(p, &p->spares->bins[bytes / IRLS_GRAIN], bytes);
}

// A pool that lives for one short call needs no more than this, and should cost no more.
FAST void *take_first(pool *p, size_t bytes) {
  if (p->slabs || p->kind == MIXED || !fits_sliver(p, bytes) || !irls_slivers) return NULL;
  char *node = irls_take_sliver();
  p->end = node + IRLS_SLIVER - footer_bytes(p);
  p->slabs = (slab *)p->end;
  *p->slabs = (slab){NULL, node};
  p->slab_bytes = IRLS_SLIVER;
  if (p->kind == UNIFORM) p->usual_bytes = (uint32_t)bytes;
  p->unused = node + bytes;
  p->live_bytes = bytes;
  return node;
}

static void *take_anyhow(pool *p, size_t bytes) {
  if (p->kind == UNIFORM && bytes != p->usual_bytes) {
    if (p->slabs) irls_mix(p);
    else p->usual_bytes = (uint32_t)bytes;
  }
  void *node = p->kind == MIXED ? irls_take_spare(p, &bytes) : take(p, bytes);
  if (node) return node;
  return has_room(p, bytes) || irls_make_room(p, bytes) ? cut(p, bytes, p->kind == MIXED) : NULL;
}

FAST size_t bytes_of(const pool *p, const void *node) {
  return USUALLY(p->usual_bytes) ? p->usual_bytes : marked_bytes(node);
}

FAST void give_back(pool *p, void *node) {
  size_t bytes = bytes_of(p, node);
  p->live_bytes -= bytes;
  if (RARELY(!p->live_bytes) && p->slab_bytes > MOST_KEPT_WHEN_EMPTY) irls_release_nodes(p);
  else if (USUALLY(p->usual_bytes)) push(&p->freed, node);
  else if (p->spares && bytes <= LARGEST_EXACT) push(&p->spares->bins[bytes / IRLS_GRAIN], node);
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
  if (USUALLY(irls_is_in_region(object))) give_back(p, object);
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
  // An array that grows in small steps gets some slack. A large one may grow in place outside.
  size_t wanted = bytes > old_bytes && bytes < old_bytes / 8 * 9 ? old_bytes / 8 * 9 : bytes;
  void *moved = wanted <= LARGEST_BINNED ? take_anyhow(p, node_bytes_for(p, wanted)) : NULL;
  if (!moved) moved = irls_allocate_outsider(p, bytes, false);
  if (moved) {
    memcpy(moved, old, bytes < old_bytes ? bytes : old_bytes);
    release(p, old);
  }
  return moved;
}

// Threads would queue for a pool's lock, and the system heap is made for them. A pool that never
// ends has no need to know what they get there.
FAST bool defers_to_heap(const pool *p) { return !p || (IRLS_SURELY_HAS_THREADS && p->is_endless); }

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
  if (defers_to_heap(p)) return zeroed ? calloc(1, (size_t)bytes) : malloc((size_t)bytes);
  bool is_locked = enter(p);
  return leave(p, is_locked, allocate(p, (size_t)bytes, zeroed));
}

SLOW void release_with_lock(pool *p, void *object) {
  irls_lock_pool(p);
  release(p, object);
  irls_unlock_pool(p);
}

SLOW void destroy_all(irls_pool *descriptor) {
  if (descriptor->registry) irls_release_registry(descriptor);
  irls_release_nodes((pool *)descriptor);
  irls_release_outsiders((pool *)descriptor);
  *descriptor = (irls_pool){0};
}

FAST void *take_quickly(pool *p, uint64_t bytes) {
  if (!p || needs_lock(p) || bytes >= p->node_limit) return NULL;
  if (USUALLY(bytes && bytes == p->usual_bytes)) return take(p, (size_t)bytes);  // It is rounded.
  size_t node_bytes = node_bytes_for(p, (size_t)bytes);
  void *node = take(p, node_bytes);
  return node ? node : take_first(p, node_bytes);
}

// ---- What rewritten code calls

void poolinit(irls_pool *descriptor, uint64_t node_size_hint, uint32_t alignment) {
  (void)node_size_hint;  // The first allocation tells it, and is never wrong.
  if (!descriptor) return;
  uint32_t mask = (alignment ? alignment - 1 : _Alignof(max_align_t) - 1) | (IRLS_GRAIN - 1);
  while (mask & (mask + 1)) mask |= mask >> 1;
  uint16_t limit = mask < MOST_NODE_ALIGNMENT ? node_limit() : 0;
  *descriptor = (irls_pool){0};
  ((pool *)descriptor)->alignment_mask = mask;
  ((pool *)descriptor)->node_limit = limit;
}

// It follows `poolinit` at once. A module that calls it has a weak definition that does nothing.
void poolpromise(irls_pool *descriptor, uint32_t promises) {
  pool *p = (pool *)descriptor;
  p->is_private = promises & ONE_THREAD;
  p->is_endless = promises & NEVER_ENDS && malloc_aligns_for(p);
  if (promises & NEVER_FREES) p->kind = GROWING;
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
  if (!p || (defers_to_heap(p) && !irls_is_in_region(old))) return realloc(old, (size_t)bytes);
  bool is_locked = enter(p);
  return leave(p, is_locked, resize(p, old, (size_t)bytes));
}

void poolfree(irls_pool *descriptor, void *object) {
  pool *p = (pool *)descriptor;
  if (!object) return;
  if (p && !needs_lock(p)) release(p, object);
  else if (!p || (defers_to_heap(p) && !irls_is_in_region(object))) free(object);
  else release_with_lock(p, object);
}

void pooldestroy(irls_pool *descriptor) {
  pool *p = (pool *)descriptor;
  if (!p) return;
  bool has_extras = descriptor->registry || p->outsiders.slots || (p->kind == MIXED && p->spares);
  if (has_extras || p->slab_bytes > IRLS_SLIVER) {
    destroy_all(descriptor);
  } else if (p->slabs) {
    irls_release_sliver(p->slabs->start);
    *descriptor = (irls_pool){0};
  }
}
