// Where a pool finds room for nodes: in a hole, by merging its free memory, or in a new slab.
#include <stdlib.h>
#include <string.h>

#include "pool.h"

enum {
  SLIVERS = 4,
  // A new slab adds this part to its pool, which bounds what lies unused.
  GROWTH = 32,
  LARGEST_SLAB = 2 << 20,
  // A pool merges before it grows, once this part of it has come to lie idle.
  WORTH_MERGING = 16,
  LEAST_WORTH_MERGING = 32 << 10,
  HOLES_TO_TRY = 4,
};

static void mark(const char *start, const char *end, bool value) {
  irls_fill_bits(irls_region.bits, grain_of(start), grain_of(end), value);
}

// ---- Spares

static spares *spares_of(pool *p) {
  if (!p->spares) p->spares = calloc(1, sizeof *p->spares);
  return p->spares;
}

static size_t class_of(size_t bytes) {
  size_t doublings = (size_t)(63 - __builtin_clzll(bytes / IRLS_GRAIN));
  return doublings < HOLE_CLASSES ? doublings : HOLE_CLASSES - 1;
}

// One that is in no list is found again by merging.
static void add_hole(pool *p, char *start, char *end) {
  mark(start, end, true);
  size_t bytes = (size_t)(end - start);
  if (bytes < sizeof(spare) || !p->spares) return;
  spare **list = &p->spares->holes[class_of(bytes)];
  *(spare *)start = (spare){*list, bytes};
  *list = (spare *)start;
}

void irls_keep_spare(pool *p, void *node, size_t bytes) {
  if (!spares_of(p) || bytes > LARGEST_BINNED) {
    add_hole(p, node, (char *)node + bytes);
    return;
  }
  spare **bin = &p->spares->bins[bytes / IRLS_GRAIN];
  ((spare *)node)->next = *bin;
  *bin = node;
}

// What was left of the unused part becomes a hole.
static void go_on_in(pool *p, char *start, char *end) {
  if (p->kind == MIXED) {
    if (p->unused != p->end) add_hole(p, p->unused, p->end);
    if (start) mark(start, end, false);
  }
  p->unused = start;
  p->end = end;
}

static bool go_on_in_hole(pool *p, size_t bytes) {
  for (size_t i = class_of(bytes); i < HOLE_CLASSES; i++) {
    spare **link = &p->spares->holes[i];
    for (int tries = HOLES_TO_TRY; *link && tries--; link = &(*link)->next) {
      spare *hole = *link;
      if (hole->bytes < bytes) continue;
      *link = hole->next;
      go_on_in(p, (char *)hole, (char *)hole + hole->bytes);
      return true;
    }
  }
  return false;
}

// ---- Slabs

// With it, the room in a slab is a multiple of the alignment.
static size_t footer_bytes(const pool *p) { return alignment_of(p) < 16 ? 16 : alignment_of(p); }

static size_t bytes_of(const pool *p, const slab *s) {
  return (size_t)((const char *)s - s->start) + footer_bytes(p);
}

static size_t next_slab_bytes(const pool *p, size_t node_bytes) {
  if (p->slab_bytes < SLIVERS * IRLS_SLIVER && node_bytes <= IRLS_SLIVER / 2) return IRLS_SLIVER;
  size_t wanted = p->slab_bytes / GROWTH < LARGEST_SLAB ? p->slab_bytes / GROWTH : LARGEST_SLAB;
  size_t bytes = (wanted / node_bytes + 1) * node_bytes + footer_bytes(p);
  return (bytes + IRLS_PAGE - 1) / IRLS_PAGE * IRLS_PAGE;
}

static bool add_slab(pool *p, size_t node_bytes) {
  size_t bytes = next_slab_bytes(p, node_bytes);
  slab *last = p->slabs;
  bool may_join = last && bytes != IRLS_SLIVER && bytes_of(p, last) != IRLS_SLIVER;
  char *following = may_join ? (char *)last + footer_bytes(p) : NULL;
  char *start = irls_take_slab(bytes, following);
  if (!start) return false;
  p->slab_bytes += bytes;
  p->slabs = (slab *)(start + bytes - footer_bytes(p));
  *p->slabs = start == following ? *last : (slab){last, start};
  if (start == following) {  // The two are one now, and the nodes run on without a gap.
    start = (char *)last;
    if (p->end == start) start = p->end = p->unused;
  }
  go_on_in(p, start, (char *)p->slabs);
  return true;
}

static void release_slab(pool *p, slab **link) {
  slab *gone = *link;
  size_t bytes = bytes_of(p, gone);
  *link = gone->next;
  p->slab_bytes -= bytes;
  irls_release_slab(gone->start, bytes);
}

void irls_release_nodes(pool *p) {
  while (p->slabs) release_slab(p, &p->slabs);
  if (p->kind == MIXED) free(p->spares);
  p->freed = NULL;
  p->unused = p->end = NULL;
}

// ---- Merging

// Makes a hole of each run of free grains. False, with none made, if the slab has no node.
static bool collect_holes(pool *p, slab *s) {
  const uint64_t *bits = irls_region.bits;
  size_t first = grain_of(s->start), end = grain_of(s);
  for (size_t at = first; at < end;) {
    size_t node = irls_find_bit(bits, at, end, false);
    if (node == end && at == first) return false;
    if (node > at)
      add_hole(p, s->start + (at - first) * IRLS_GRAIN, s->start + (node - first) * IRLS_GRAIN);
    at = irls_find_bit(bits, node, end, true) + 1;
  }
  return true;
}

static void merge(pool *p) {
  go_on_in(p, NULL, NULL);
  for (size_t grains = 0; grains <= LARGEST_BINNED / IRLS_GRAIN; grains++)
    for (spare *each = p->spares->bins[grains]; each; each = each->next)
      mark((char *)each, (char *)each + grains * IRLS_GRAIN, true);
  memset(p->spares, 0, sizeof *p->spares);
  for (slab **link = &p->slabs; *link;) {
    if (collect_holes(p, *link)) link = &(*link)->next;
    else release_slab(p, link);
  }
  p->spares->idle_after_merging = p->slab_bytes - p->live_bytes;
}

static bool is_worth_merging(pool *p) {
  size_t idle = p->slab_bytes - p->live_bytes, *before = &p->spares->idle_after_merging;
  if (idle < *before) *before = idle;
  return idle - *before > p->slab_bytes / WORTH_MERGING + LEAST_WORTH_MERGING;
}

bool irls_make_room(pool *p, size_t bytes) {
  if (p->kind == MIXED && p->spares) {
    if (go_on_in_hole(p, bytes)) return true;
    if (is_worth_merging(p)) {
      merge(p);
      if (go_on_in_hole(p, bytes)) return true;
    }
  }
  return add_slab(p, bytes);
}

void irls_mix(pool *p) {
  size_t bytes = p->usual_bytes;
  spare *freed = p->freed;
  p->kind = MIXED;
  p->usual_bytes = 0;
  p->spares = NULL;
  for (slab *s = p->slabs; s; s = s->next) {
    char *at = s->start, *end = s == p->slabs ? p->unused : (char *)s;
    mark(at, (char *)s, false);
    while ((size_t)(end - at) >= bytes) mark_end(at += bytes);
    mark(at, end, true);
  }
  for (spare *next; freed; freed = next) {
    next = freed->next;
    irls_keep_spare(p, freed, bytes);
  }
}
