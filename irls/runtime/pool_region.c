// The region grows and shrinks at its top, and gives out its lowest free pages. It therefore stays
// dense, and can lie on huge pages at the cost of the one that is partly used.
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif

#include "pool_region.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "pool_locks.h"

#define MOST_BYTES ((uintptr_t)1 << (sizeof(void *) < 8 ? 28 : 35))

enum {
  HUGE_PAGE = 2 << 20,
  // The region starts this far below its first huge page, so that a small program stays small.
  MODEST_BYTES = 1 << 20,
  LARGEST_SYSTEM_PAGE = 64 << 10,
  BYTES_PER_BYTE_OF_BITS = 8 * IRLS_GRAIN,
  PLACES_TO_TRY = 4,
};

struct irls_region irls_region;

static size_t rounded_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

static char *address_at(size_t offset) { return (char *)irls_region.start + offset; }

// ---- Mappings

static size_t mapped_for_bits;
// Free memory at the top goes back to the system once it is more than this.
static size_t most_spare = 2 * HUGE_PAGE;
// Another mapping is in the way.
static bool is_hemmed_in;

static void *map_near(uintptr_t address, size_t bytes) {
  return mmap((void *)address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static bool map_at(uintptr_t address, size_t bytes) {
  void *mapped = map_near(address, bytes);
  if (mapped == MAP_FAILED) return false;
  is_hemmed_in = mapped != (void *)address;
  if (is_hemmed_in) munmap(mapped, bytes);
  return !is_hemmed_in;
}

// Reserving its addresses would count against `ulimit -v`. Instead the region lies far from where
// the system puts new mappings, with its bits below it.
static bool place(void) {
  void *usual = map_near(0, IRLS_PAGE);
  if (usual == MAP_FAILED) return false;
  munmap(usual, IRLS_PAGE);
  uintptr_t at = (uintptr_t)usual / HUGE_PAGE * HUGE_PAGE, step = 2 * MOST_BYTES;
  if (at / step > PLACES_TO_TRY) step = -step;
  for (int i = 0; i < PLACES_TO_TRY; i++) {
    if (!map_at(at += step, LARGEST_SYSTEM_PAGE)) continue;
    mapped_for_bits = LARGEST_SYSTEM_PAGE;
    irls_region.bits = (uint64_t *)at;
    irls_region.start = at + MOST_BYTES / BYTES_PER_BYTE_OF_BITS + HUGE_PAGE - MODEST_BYTES;
    return true;
  }
  return false;
}

static size_t size_that_holds(size_t bytes) {
  return MODEST_BYTES + (bytes > MODEST_BYTES ? rounded_up(bytes - MODEST_BYTES, HUGE_PAGE) : 0);
}

static bool grow_to(size_t bytes) {
  if (is_hemmed_in || bytes > MOST_BYTES || (!irls_region.bits && !place())) return false;
  size_t for_bits = rounded_up(bytes / BYTES_PER_BYTE_OF_BITS, LARGEST_SYSTEM_PAGE);
  if (for_bits > mapped_for_bits) {
    if (!map_at((uintptr_t)irls_region.bits + mapped_for_bits, for_bits - mapped_for_bits))
      return false;
    mapped_for_bits = for_bits;
  }
  size_t old = irls_region.bytes;
  if (!map_at(irls_region.start + old, bytes - old)) return false;
#ifdef MADV_HUGEPAGE
  if (bytes > MODEST_BYTES) madvise(address_at(old), bytes - old, MADV_HUGEPAGE);
#endif
  irls_region.bytes = bytes;
  return true;
}

static void shrink_to(size_t bytes) {
  size_t spare = irls_region.bytes - bytes;
  if (spare <= most_spare) return;
  irls_region.bytes = bytes;
  munmap(address_at(bytes), spare);
  most_spare = spare;  // A program that does the same again will keep its memory.
}

// ---- Pages

static uint64_t taken[MOST_BYTES / IRLS_PAGE / 64];
// All pages below the first are taken, and none from the second on.
static size_t lowest_free, top;

static bool are_free(size_t first, size_t count) {
  size_t end = first + count < top ? first + count : top;
  return irls_find_bit(taken, first, end, true) == end;
}

static size_t lowest_fit(size_t count) {
  size_t first = lowest_free = irls_find_bit(taken, lowest_free, top, false);
  while (!are_free(first, count))
    first = irls_find_bit(taken, irls_find_bit(taken, first, top, true), top, false);
  return first;
}

static char *take_pages(size_t count, const char *wanted) {
  size_t first = irls_offset_of(wanted) / IRLS_PAGE;
  bool is_at_hand = wanted && (first + count) * IRLS_PAGE <= irls_region.bytes;
  if (!is_at_hand || !are_free(first, count)) first = lowest_fit(count);
  size_t end = first + count;
  if (end * IRLS_PAGE > irls_region.bytes) {
    int error = errno;
    bool has_grown = grow_to(size_that_holds(end * IRLS_PAGE));
    errno = error;
    if (!has_grown) return NULL;
  }
  irls_fill_bits(taken, first, end, true);
  if (end > top) top = end;
  return address_at(first * IRLS_PAGE);
}

static void release_pages(size_t first, size_t count) {
  irls_fill_bits(taken, first, first + count, false);
  if (first < lowest_free) lowest_free = first;
  if (first + count < top) return;
  for (top = first; top && are_free(top - 1, 1);) top--;
  shrink_to(size_that_holds(top * IRLS_PAGE));
}

char *irls_take_pages(size_t bytes, const char *wanted) {
  irls_lock_region();
  char *start = take_pages(bytes / IRLS_PAGE, wanted);
  irls_unlock_region();
  return start;
}

void irls_release_pages(char *start, size_t bytes) {
  irls_lock_region();
  release_pages(irls_offset_of(start) / IRLS_PAGE, bytes / IRLS_PAGE);
  irls_unlock_region();
}

// ---- Slivers

_Thread_local irls_sliver *irls_slivers;
// Those that are no thread's.
static irls_sliver *orphans;
static pthread_key_t at_thread_exit;
static bool has_key;

void irls_share_sliver(void *start) {
  irls_lock_region();
  ((irls_sliver *)start)->next = orphans;
  orphans = start;
  irls_unlock_region();
}

static void hand_in_slivers(void *unused) {
  (void)unused;
  while (irls_slivers) irls_share_sliver(irls_take_sliver());
}

// A library that holds the runtime may be unloaded while threads go on.
__attribute__((destructor)) static void forget_threads(void) {
  irls_lock_region();
  if (has_key) pthread_key_delete(at_thread_exit);
  has_key = false;
  irls_unlock_region();
}

bool irls_stock_slivers(void) {
  irls_lock_region();
  if (!has_key) has_key = pthread_key_create(&at_thread_exit, hand_in_slivers) == 0;
  if (has_key) pthread_setspecific(at_thread_exit, &irls_slivers);
  char *page = orphans ? NULL : take_pages(1, NULL);
  for (size_t at = IRLS_PAGE; page && at;) irls_release_sliver(page + (at -= IRLS_SLIVER));
  if (orphans) {
    irls_sliver *adopted = orphans;
    orphans = adopted->next;
    irls_release_sliver(adopted);
  }
  irls_unlock_region();
  return irls_slivers;
}
