// The objects that a pool leaves to the system heap. It remembers them, so as to free them with it.
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pool.h"

enum {
  LARGEST_NODE = 128 << 10,
  // Of a larger object, the system heap may leave most pages untouched. A huge page would not.
  SURELY_TOUCHED = 2 * IRLS_PAGE,
  OBJECTS_PER_SAMPLE = 32,
};

// ---- Which objects

static bool is_mostly_touched(const char *object, size_t bytes) {
  unsigned char is_resident[LARGEST_NODE / IRLS_PAGE];
  size_t page = (size_t)sysconf(_SC_PAGESIZE), pages = bytes / page, touched = 0;
  int error = errno;
  if (mincore((void *)((uintptr_t)object / page * page), pages * page, (void *)is_resident) == 0)
    for (size_t i = 0; i < pages; i++) touched += is_resident[i] & 1;
  errno = error;
  return 8 * touched >= 7 * pages;
}

bool irls_is_better_outside(pool *p, size_t bytes) {
  outsiders *set = &p->outsiders;
  if (!p->node_limit || bytes > LARGEST_NODE) return true;
  // A few arrays gain nothing from a slab.
  if (bytes <= SURELY_TOUCHED) return set->count < INLINE_SLOTS - 1;
  if (set->sample) {
    p->fills_pages = is_mostly_touched(set->sample, (size_t)p->sample_pages * IRLS_PAGE);
    set->sample = NULL;
  }
  if (p->until_sample) p->until_sample--;
  return !p->until_sample || !p->fills_pages;
}

static void consider_as_sample(pool *p, char *object, size_t bytes) {
  if (p->until_sample || bytes <= SURELY_TOUCHED || bytes > LARGEST_NODE) return;
  p->outsiders.sample = object;
  p->sample_pages = (uint8_t)(bytes / IRLS_PAGE);
  p->until_sample = OBJECTS_PER_SAMPLE;
  p->fills_pages = false;
}

// ---- The set

static size_t home_of(const outsiders *set, const void *object) {
  return (size_t)((uintptr_t)object * UINT64_C(0x9E3779B97F4A7C15) >> 32) & set->mask;
}

// The slot that holds the object, or else the empty one where it belongs.
static void **slot_of(const outsiders *set, const void *object) {
  size_t index = home_of(set, object);
  while (set->slots[index] && set->slots[index] != object) index = (index + 1) & set->mask;
  return &set->slots[index];
}

static bool make_room(outsiders *set) {
  if (!set->slots) {
    set->slots = set->inline_slots;
    set->mask = INLINE_SLOTS - 1;
  }
  size_t capacity = (size_t)set->mask + 1;
  if (set->count < capacity / 4 * 3) return true;
  void **old = set->slots, **grown = set->mask < INT32_MAX ? calloc(2 * capacity, sizeof *old) : 0;
  if (!grown) return false;
  set->slots = grown;
  set->mask = 2 * set->mask + 1;
  for (size_t i = 0; i < capacity; i++)
    if (old[i]) *slot_of(set, old[i]) = old[i];
  if (old != set->inline_slots) free(old);
  return true;
}

static void *remember(outsiders *set, void *object) {
  if (object) {
    *slot_of(set, object) = object;
    set->count++;
  }
  return object;
}

// Null for an object that is freed twice. The system heap will report that.
static void **find(const outsiders *set, const void *object) {
  void **slot = set->count ? slot_of(set, object) : NULL;
  return slot && *slot ? slot : NULL;
}

static void forget(outsiders *set, void **slot) {
  size_t mask = set->mask, hole = (size_t)(slot - set->slots);
  // Close the hole, so that no search stops short of its object.
  for (size_t i = (hole + 1) & mask; set->slots[i]; i = (i + 1) & mask) {
    if (((i - home_of(set, set->slots[i])) & mask) >= ((i - hole) & mask)) {
      set->slots[hole] = set->slots[i];
      hole = i;
    }
  }
  set->slots[hole] = NULL;
  set->count--;
}

// ---- The objects

static void *allocate_aligned(const pool *p, size_t bytes) {
  void *object;
  if (posix_memalign(&object, alignment_of(p), bytes) == 0) return object;
  errno = ENOMEM;
  return NULL;
}

void *irls_allocate_outsider(pool *p, size_t bytes, bool zeroed) {
  if (!make_room(&p->outsiders)) return NULL;
  void *object;
  if (malloc_aligns_for(p)) object = zeroed ? calloc(1, bytes) : malloc(bytes);
  else if ((object = allocate_aligned(p, bytes)) && zeroed) memset(object, 0, bytes);
  consider_as_sample(p, object, bytes);
  return remember(&p->outsiders, object);
}

void *irls_resize_outsider(pool *p, void *old, size_t bytes) {
  // Only `realloc` knows the old size, so it runs even where it aligns too little.
  void *aligned = NULL;
  if (!malloc_aligns_for(p) && !(aligned = allocate_aligned(p, bytes))) return NULL;
  outsiders *set = &p->outsiders;
  if (old == set->sample) set->sample = NULL;
  void **slot = find(set, old), *resized = realloc(old, bytes);
  if (!resized) {
    free(aligned);
    return NULL;
  }
  if (aligned) {
    memcpy(aligned, resized, bytes);
    free(resized);
    resized = aligned;
  }
  if (!slot || *slot == resized) return resized;
  forget(set, slot);
  return remember(set, resized);
}

void irls_release_outsider(pool *p, void *object) {
  outsiders *set = &p->outsiders;
  if (object == set->sample) set->sample = NULL;
  void **slot = find(set, object);
  if (slot) forget(set, slot);
  free(object);
}

void irls_release_outsiders(pool *p) {
  outsiders *set = &p->outsiders;
  for (size_t i = 0; set->count && i <= set->mask; i++)
    if (set->slots[i]) free(set->slots[i]);
  if (set->slots != set->inline_slots) free(set->slots);
}
