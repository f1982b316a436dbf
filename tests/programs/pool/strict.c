// A pool runtime that trusts nothing. Each object has pages of its own, which are never reused and
// become inaccessible when it is freed or its pool destroyed. The address also tells the pool,
// and has no more alignment than was asked for.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, LIVE = 0x11FE, DESTROYED = 0xDEAD };

typedef struct pool {
  uintptr_t state;
  struct object *objects;
  size_t alignment;
} pool;

typedef struct object {
  pool *pool;
  struct object *next, **link;
  size_t bytes;
} object;

// A generated program sets this, for it frees at random.
__attribute__((weak)) int forgives_use_after_free;

static long pools, live_pools, objects;

static void fail(const char *why) {
  fprintf(stderr, "strict pool: %s\n", why);
  abort();
}

static void require_live(pool *p) {
  if (p->state != LIVE) fail("the pool is not initialized, or is destroyed");
}

// An odd multiple of the alignment.
static size_t offset_in(pool *p) { return p->alignment < 32 ? 32 + p->alignment : p->alignment; }

static object *header_of(pool *p, void *body) {
  object *header = (object *)((char *)body - offset_in(p));
  if ((uintptr_t)header % PAGE || header->pool != p) fail("the pointer is from another pool");
  return header;
}

// A fresh mapping without access poisons the pages, and lets the kernel merge its neighbours.
static void poison(object *header) {
  if ((*header->link = header->next)) header->next->link = header->link;
  size_t length = offset_in(header->pool) + header->bytes;
  mmap(header, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void poolinit(pool *p, uint64_t hint, uint32_t alignment) {
  if (alignment < 8 || alignment > PAGE || alignment & (alignment - 1)) fail("an odd alignment");
  *p = (pool){LIVE, NULL, alignment};
  pools++, live_pools++;
}

void *poolalloc(pool *p, uint64_t bytes) {
  if (!p) return malloc(bytes);
  require_live(p);
  if (bytes > PTRDIFF_MAX / 2) return NULL;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  object *header = mmap(NULL, offset_in(p) + bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (header == MAP_FAILED) fail("out of memory");
  *header = (object){p, p->objects, &p->objects, bytes};
  if (p->objects) p->objects->link = &header->next;
  p->objects = header;
  objects++;
  return memset((char *)header + offset_in(p), 0xA5, bytes);
}

void *poolcalloc(pool *p, uint64_t count, uint64_t bytes) {
  return memset(poolalloc(p, count * bytes), 0, count * bytes);
}

// libc's own `free` aborts on one of our objects, as it finds no chunk before it.
void poolfree(pool *p, void *body) {
  if (!p) return free(body);
  require_live(p);
  if (!body) return;
  object *header = header_of(p, body);
  if (!forgives_use_after_free) poison(header);
}

void *poolrealloc(pool *p, void *old, uint64_t bytes) {
  if (!p) return realloc(old, bytes);
  void *moved = poolalloc(p, bytes);
  if (old) {
    size_t kept = header_of(p, old)->bytes;
    memcpy(moved, old, kept < bytes ? kept : bytes);
    poolfree(p, old);
  }
  return moved;
}

void pooldestroy(pool *p) {
  require_live(p);
  while (p->objects) poison(p->objects);
  p->state = DESTROYED;
  live_pools--;
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "%ld %ld %ld\n", pools, live_pools, objects);
}
