// Where a pool finds room for nodes: in a hole, by merging its free memory, or in a new slab.
#include <stdlib.h>
#include <string.h>

#include "pool.h"

enum {
  SLIVERS = 4,
  // A new slab adds this part to its pool, which bounds what lies unused.
  GROWTH = 32,
  LARGEST_SLAB = 2 << 20,
  // A pool merges before it grows if this part of it lies idle, and as much has been taken since
  // the last time.
  WORTH_MERGING = 16,
  LEAST_WORTH_MERGING = 32 << 10,
  HOLES_TO_TRY = 4,
};

static void mark(const char *start, const char *end, bool value) {
  irls_fill_bits(irls_region.bits, grain_of(start), grain_of(end), value);
}

// ---- Spares

static spares *spares_of(pool *p) {
  if (!p->spares && p->slab_bytes > IRLS_SLIVER) p->spares = calloc(1, sizeof *p->spares);
  return p->spares;
}

static size_t log_of(size_t number) { return (size_t)(63 - __builtin_clzll(number)); }

// The size of the nodes in the bin that serves so many bytes.
static size_t binned_bytes(size_t bytes) {
  if (bytes <= LARGEST_EXACT) return bytes;
  size_t step = (size_t)1 << (log_of(bytes) - 4);
  return (bytes + step - 1) & -step;
}

static spare **bin_of(const pool *p, size_t binned) {
  if (binned <= LARGEST_EXACT) return &p->spares->bins[binned / IRLS_GRAIN];
  size_t doublings = log_of(binned / LARGEST_EXACT);
  size_t steps = (binned >> doublings) / (LARGEST_EXACT / 16) - 16;
  return &p->spares->bins[LARGEST_EXACT / IRLS_GRAIN + 16 * doublings + steps];
}

void *irls_take_spare(pool *p, size_t *bytes) {
  if (!p->spares || *bytes > LARGEST_BINNED) return NULL;
  spare **bin = bin_of(p, *bytes = binned_bytes(*bytes));
  if (!*bin) return NULL;
  p->live_bytes += *bytes;
  return pop(bin);
}

static size_t class_of(size_t bytes) {
  size_t doublings = log_of(bytes / IRLS_GRAIN);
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
  if (spares_of(p) && bytes <= LARGEST_BINNED && bytes == binned_bytes(bytes))
    push(bin_of(p, bytes), node);
  else
    add_hole(p, node, (char *)node + bytes);
}

// What was left of the unused part becomes a hole.
static void go_on_in(pool *p, char *start, char *end) {
  if (p->kind == MIXED) {
    if (p->unused != p->end) add_hole(p, p->unused, p->end);
    if (start) mark(start, end, false);
    if (p->spares) p->spares->taken_since_merging += (uintptr_t)end - (uintptr_t)start;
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

static size_t bytes_of(const pool *p, const slab *s) {
  return (size_t)((const char *)s - s->start) + footer_bytes(p);
}

static size_t next_slab_bytes(const pool *p, size_t node_bytes) {
  if (p->slab_bytes < SLIVERS * IRLS_SLIVER && fits_sliver(p, node_bytes)) return IRLS_SLIVER;
  size_t wanted = p->slab_bytes / GROWTH < LARGEST_SLAB ? p->slab_bytes / GROWTH : LARGEST_SLAB;
  size_t bytes = (wanted / node_bytes + 1) * node_bytes + footer_bytes(p);
  return (bytes + IRLS_PAGE - 1) / IRLS_PAGE * IRLS_PAGE;
}

static bool add_slab(pool *p, size_t node_bytes) {
  size_t bytes = next_slab_bytes(p, node_bytes);
  slab *last = p->slabs;
  bool may_join = last && bytes != IRLS_SLIVER && bytes_of(p, last) != IRLS_SLIVER;
  char *following = may_join ? (char *)last + footer_bytes(p) : NULL;
  char *start = bytes == IRLS_SLIVER ? irls_take_sliver() : irls_take_pages(bytes, following);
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
  if (bytes != IRLS_SLIVER) irls_release_pages(gone->start, bytes);
  else if (needs_lock(p)) irls_share_sliver(gone->start);
  else irls_release_sliver(gone->start);
}

void irls_release_nodes(pool *p) {
  while (p->slabs) release_slab(p, &p->slabs);
  if (p->kind == MIXED) free(p->spares);
  p->freed = NULL;
  p->unused = p->end = NULL;
}

// ---- Merging

// The next set bit that follows another, and so is not the end of a node.
static size_t find_free_grain(size_t from, size_t end) {
  uint64_t carry = 0, wanted = UINT64_MAX << from % 64;
  for (size_t i = from / 64; 64 * i < end; i++, wanted = UINT64_MAX) {
    uint64_t word = irls_region.bits[i] & wanted, found = word & (word << 1 | carry);
    if (found) return 64 * i + (size_t)__builtin_ctzll(found);
    carry = word >> 63;
  }
  return end;
}

// Makes a hole of each run of free grains. False, with none made, if the slab has no node.
static bool collect_holes(pool *p, slab *s) {
  size_t first = grain_of(s->start), end = grain_of(s);
  for (size_t at = first, node; at < end; at = find_free_grain(node, end)) {
    node = irls_find_bit(irls_region.bits, at, end, false);
    if (node == end && at == first) return false;
    add_hole(p, s->start + (at - first) * IRLS_GRAIN, s->start + (node - first) * IRLS_GRAIN);
  }
  return true;
}

static void merge(pool *p) {
  go_on_in(p, NULL, NULL);
  for (size_t i = 0; i < BINS; i++)
    for (spare *each = p->spares->bins[i]; each; each = each->next)
      mark((char *)each, (char *)each + marked_bytes(each), true);
  memset(p->spares, 0, sizeof *p->spares);
  for (slab **link = &p->slabs; *link;) {
    if (collect_holes(p, *link)) link = &(*link)->next;
    else release_slab(p, link);
  }
}

static bool is_worth_merging(const pool *p) {
  size_t enough = p->slab_bytes / WORTH_MERGING + LEAST_WORTH_MERGING;
  return p->slab_bytes - p->live_bytes > enough && p->spares->taken_since_merging > enough;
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
