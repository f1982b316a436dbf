// The run-time checks, and the registry of objects that they consult.
#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif

#include "checks.h"

#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#if __has_include(<execinfo.h>)
#include <execinfo.h>
#endif

#include "forking.h"

// ---- Reports

typedef struct {
  const char *check;
  void *return_address;
} site;

#define SITE(name) ((site){name, __builtin_return_address(0)})

__attribute__((noreturn, cold, format(printf, 2, 3))) static void fail(site at, const char *format,
                                                                       ...) {
  va_list values;
  va_start(values, format);
  flockfile(stderr);  // Never released, so that a second thread's report cannot cut into this one.
  fprintf(stderr, "irls: %s failed: ", at.check);
  vfprintf(stderr, format, values);
  va_end(values);
  fputs("\n  called from ", stderr);
  fflush(stderr);
#if __has_include(<execinfo.h>)
  backtrace_symbols_fd(&at.return_address, 1, fileno(stderr));
#else
  fprintf(stderr, "%p\n", at.return_address);
#endif
  abort();
}

// ---- The registry: for each pool, a search tree of the objects' extents.

typedef struct {
  uintptr_t start;
  size_t bytes;
} extent;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *null_pool_registry;

// Counts removals. While it stands still, whatever a thread has looked up is still registered.
static atomic_ulong removals;

// A loop checks the same few objects over and over, and finds them here without taking the lock.
enum { REMEMBERED = 4 };
static _Thread_local struct {
  unsigned long removals;
  unsigned next;
  irls_pool *pools[REMEMBERED];
  extent objects[REMEMBERED];
} recent;

static void **registry_of(irls_pool *pool) { return pool ? &pool->registry : &null_pool_registry; }

// Extents that overlap are equal. An empty one takes up its first byte, so that it can be found.
static int compare(const void *left, const void *right) {
  const extent *a = left, *b = right;
  if (a->start < b->start) return b->start - a->start < a->bytes ? 0 : -1;
  return a->start == b->start || a->start - b->start < b->bytes ? 0 : 1;
}

static void forget(void **registry, extent *object) {
  tdelete(object, registry, compare);
  free(object);
  atomic_fetch_add_explicit(&removals, 1, memory_order_relaxed);
}

static void forget_overlapping(void **registry, extent range) {
  for (extent **found; (found = tfind(&range, registry, compare));) forget(registry, *found);
}

void poolregister(irls_pool *pool, void *object, size_t bytes) {
  if (!object) return;  // An allocation that failed.
  extent *entry = malloc(sizeof *entry);
  if (!entry) fail(SITE("poolregister"), "out of memory");
  *entry = (extent){(uintptr_t)object, bytes};
  pthread_rwlock_wrlock(&lock);
  forget_overlapping(registry_of(pool), *entry);
  bool added = tsearch(entry, registry_of(pool), compare);
  pthread_rwlock_unlock(&lock);
  if (!added) fail(SITE("poolregister"), "out of memory");
}

void poolunregister(irls_pool *pool, void *object) {
  pthread_rwlock_wrlock(&lock);
  forget_overlapping(registry_of(pool), (extent){(uintptr_t)object, 0});
  pthread_rwlock_unlock(&lock);
}

void irls_release_registry(irls_pool *pool) {
  void **registry = registry_of(pool);
  pthread_rwlock_wrlock(&lock);
  while (*registry) forget(registry, *(extent **)*registry);
  pthread_rwlock_unlock(&lock);
}

static bool search(irls_pool *pool, uintptr_t address, extent *object) {
  pthread_rwlock_rdlock(&lock);
  extent **found = tfind(&(extent){address, 0}, registry_of(pool), compare);
  if (found) {
    unsigned long now = atomic_load_explicit(&removals, memory_order_relaxed);
    for (int i = 0; recent.removals != now && i < REMEMBERED; i++) recent.objects[i].bytes = 0;
    unsigned slot = recent.next++ % REMEMBERED;
    recent.removals = now;
    recent.pools[slot] = pool;
    recent.objects[slot] = *object = **found;
  }
  pthread_rwlock_unlock(&lock);
  return found;
}

// Finds the object that holds an address, or an empty one that starts there.
static inline bool find(irls_pool *pool, uintptr_t address, extent *object) {
  if (recent.removals == atomic_load_explicit(&removals, memory_order_relaxed)) {
    for (int i = 0; i < REMEMBERED; i++) {
      *object = recent.objects[i];
      if (address - object->start < object->bytes && recent.pools[i] == pool) return true;
    }
  }
  return search(pool, address, object);
}

// ---- Forks. A child must not get a tree that is half changed, so `fork` joins the readers.

static _Thread_local bool fork_holds_lock;

static void before_fork(void) {
  // A lone thread has no writer to wait for but itself, if it forks in a signal handler.
  fork_holds_lock = IRLS_HAS_THREADS && !pthread_rwlock_rdlock(&lock);
}

static void in_parent(void) {
  if (fork_holds_lock) pthread_rwlock_unlock(&lock);
}

static void in_child(void) {
  if (!fork_holds_lock) return;
  pthread_rwlock_unlock(&lock);
  pthread_rwlock_init(&lock, NULL);  // It still counts the parent's other readers and waiters.
}

IRLS_GUARDS_LOCKS static void guard_forks(void) {
  pthread_atfork(before_fork, in_parent, in_child);
}

// ---- The checks. `complete` says that all of the pool's objects are registered.

static inline bool locate(site at, bool complete, irls_pool *pool, void *pointer, extent *object) {
  if (find(pool, (uintptr_t)pointer, object) && object->bytes) return true;
  if (!pointer) fail(at, "the pointer is null");
  if (complete) fail(at, "%p is in no object of pool %p", pointer, (void *)pool);
  return false;
}

static inline void check_pointer(site at, bool complete, irls_pool *pool, void *pointer) {
  extent object;
  locate(at, complete, pool, pointer, &object);
}

static void check_offset(site at, bool complete, irls_pool *pool, void *pointer, size_t offset) {
  extent object;
  if (locate(at, complete, pool, pointer, &object) && (uintptr_t)pointer - object.start != offset)
    fail(at, "%p is %zu bytes into the object at %p, not %zu", pointer,
         (size_t)((uintptr_t)pointer - object.start), (void *)object.start, offset);
}

static void *check_bounds(site at, bool complete, irls_pool *pool, void *source, void *result) {
  uintptr_t from = (uintptr_t)source, to = (uintptr_t)result;
  extent object, before;
  bool inside = find(pool, from, &object);
  if (inside && to - object.start <= object.bytes) return result;
  // The source may be the end of one object, even if it is also the start of the next.
  bool at_end = find(pool, from - 1, &before) && before.start + before.bytes == from;
  if (at_end && to - before.start <= before.bytes) return result;
  if (!inside && !complete) return result;  // It may be the start of an unregistered one.
  if (!inside && !at_end) fail(at, "%p is in no object of pool %p", source, (void *)pool);
  if (!inside) object = before;
  fail(at, "%p is at offset %td of the %zu-byte object at %p", result,
       (ptrdiff_t)(to - object.start), object.bytes, (void *)object.start);
}

static void check_target(site at, unsigned count, void *function, va_list targets) {
  for (unsigned i = 0; i < count; i++)
    if (va_arg(targets, void *) == function) return;
  fail(at, "%p is none of the %u functions that may be called here", function, count);
}

// Defines a check, and the twin that jobs call, whose name C cannot spell.
#define QUOTED(text) #text
#define SYMBOL(prefix, name) QUOTED(prefix) name
#define WITH_TWIN(type, name, parameters, ...)                                         \
  type name parameters {                                                               \
    site at = SITE(#name);                                                             \
    __VA_ARGS__;                                                                       \
  }                                                                                    \
  type name##_twin parameters __asm__(SYMBOL(__USER_LABEL_PREFIX__, #name ".serial")); \
  type name##_twin parameters {                                                        \
    site at = SITE(#name ".serial");                                                   \
    __VA_ARGS__;                                                                       \
  }

WITH_TWIN(void, poolcheck, (irls_pool *pool, void *pointer), check_pointer(at, true, pool, pointer))
WITH_TWIN(void, poolcheckui, (irls_pool *pool, void *pointer),
          check_pointer(at, false, pool, pointer))
WITH_TWIN(void, poolcheckalign, (irls_pool *pool, void *pointer, size_t offset),
          check_offset(at, true, pool, pointer, offset))
WITH_TWIN(void, poolcheckalignui, (irls_pool *pool, void *pointer, size_t offset),
          check_offset(at, false, pool, pointer, offset))
WITH_TWIN(void *, boundscheck, (irls_pool *pool, void *source, void *result),
          return check_bounds(at, true, pool, source, result))
WITH_TWIN(void *, boundscheckui, (irls_pool *pool, void *source, void *result),
          return check_bounds(at, false, pool, source, result))
WITH_TWIN(void, funccheck, (unsigned count, void *function, ...), va_list targets;
          va_start(targets, function); check_target(at, count, function, targets); va_end(targets))

void *exactcheck(int index, int length, void *result) {
  if (index < 0 || index >= length)
    fail(SITE("exactcheck"), "index %d is outside an array of %d", index, length);
  return result;
}

void *exactcheck2(void *base, void *result, size_t bytes) {
  uintptr_t offset = (uintptr_t)result - (uintptr_t)base;
  if (offset >= bytes)
    fail(SITE("exactcheck2"), "%p is at offset %td of the %zu-byte object at %p", result,
         (ptrdiff_t)offset, bytes, base);
  return result;
}
