// A check that passes leaves no trace, so one that a rewrite lost or changed would go unnoticed.
// The linker's --wrap puts these before the runtime's checks, and a digest is printed at exit.
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

static _Atomic uint64_t count, digest;

// A sum, because the checks of a job and those that stayed in its loop run in any order.
static void record(uint64_t kind, uint64_t value) {
  uint64_t hash = (value * 16 + kind + (value >> 60)) * 0x9e3779b97f4a7c15;
  digest += hash ^ hash >> 31;
  count++;
}

__attribute__((destructor)) static void report(void) {
  if (count) printf("%ju checks, digest %jx\n", (uintmax_t)count, (uintmax_t)digest);
}

void observe(unsigned long long value) { record(0, value); }

// Addresses differ from run to run. An object's ordinal and an offset into it do not.
enum { RECENT = 8 };
static struct { uintptr_t start, bytes; } objects[RECENT];
static uint64_t registered;

static uint64_t locate(void *pointer) {
  for (uint64_t at = registered; at > 0 && at + RECENT > registered; at--) {
    uintptr_t offset = (uintptr_t)pointer - objects[at % RECENT].start;
    if (offset < objects[at % RECENT].bytes) return at << 16 | offset;
  }
  return 0;
}

void __real_poolregister(void *, void *, size_t);
void __wrap_poolregister(void *pool, void *object, size_t bytes) {
  registered++;
  objects[registered % RECENT].start = (uintptr_t)object;
  objects[registered % RECENT].bytes = bytes;
  __real_poolregister(pool, object, bytes);
}

#define WRAP_AS(symbol, name, type, parameters, arguments, kind, value) \
  type real_##name parameters __asm__("__real_" symbol);                \
  type wrap_##name parameters __asm__("__wrap_" symbol);                \
  type wrap_##name parameters {                                         \
    record(kind, value);                                                \
    return real_##name arguments;                                       \
  }
#define WRAP(name, ...) \
  WRAP_AS(#name, name, __VA_ARGS__) WRAP_AS(#name ".serial", name##_twin, __VA_ARGS__)

WRAP(poolcheck, void, (void *pool, void *p), (pool, p), 1, locate(p))
WRAP(poolcheckui, void, (void *pool, void *p), (pool, p), 2, locate(p))
WRAP(poolcheckalign, void, (void *pool, void *p, size_t at), (pool, p, at), 3, locate(p))
WRAP(poolcheckalignui, void, (void *pool, void *p, size_t at), (pool, p, at), 4, locate(p))
WRAP(boundscheck, void *, (void *pool, void *from, void *to), (pool, from, to), 5,
     locate(from) << 32 | locate(to))
WRAP(boundscheckui, void *, (void *pool, void *from, void *to), (pool, from, to), 6,
     locate(from) << 32 | locate(to))
WRAP_AS("exactcheck", exactcheck, void *, (int at, int length, void *p), (at, length, p), 7, at)

// C cannot pass variable arguments on, so this one only records which target matched.
void __wrap_funccheck(unsigned targets, void *function, ...) {
  va_list list;
  va_start(list, function);
  unsigned at = 0;
  while (at < targets && va_arg(list, void *) != function) at++;
  va_end(list);
  record(8, at);
}
void wrap_funccheck_twin(unsigned, void *, ...) __asm__("__wrap_funccheck.serial")
    __attribute__((alias("__wrap_funccheck")));
