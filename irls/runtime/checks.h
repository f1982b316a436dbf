// The run-time safety checks, and the calls that run a loop's checks on another thread.
// A check that fails prints what and where on standard error, and aborts.
#ifndef IRLS_CHECKS_H
#define IRLS_CHECKS_H

#include <stddef.h>

#include "descriptor.h"

// The objects of a pool may not overlap: a new one replaces those that it covers. A null pool is
// one more pool, which the whole process shares.
void poolregister(irls_pool *pool, void *object, size_t bytes);
void poolunregister(irls_pool *pool, void *object);

// The `ui` kinds are for pools that have unregistered objects too, and pass what they cannot judge.

// The pointer is inside a registered object.
void poolcheck(irls_pool *pool, void *pointer);
void poolcheckui(irls_pool *pool, void *pointer);
// The pointer is `offset` bytes into a registered object.
void poolcheckalign(irls_pool *pool, void *pointer, size_t offset);
void poolcheckalignui(irls_pool *pool, void *pointer, size_t offset);
// Both pointers are inside one registered object, or just past its end. Returns `result`.
void *boundscheck(irls_pool *pool, void *source, void *result);
void *boundscheckui(irls_pool *pool, void *source, void *result);
// The function is one of the `count` that follow.
void funccheck(unsigned count, void *function, ...);

// 0 <= index < length. Returns `result`.
void *exactcheck(int index, int length, void *result);
// `result` is inside the `bytes` that start at `base`. Returns `result`.
void *exactcheck2(void *base, void *result, size_t bytes);

// Starts `job(arguments)` on the calling thread's worker. The arguments are not copied.
void __sc_par_enqueue_code_dup(void (*job)(void *), void *arguments);
// Returns when all that the calling thread has enqueued is done. `fork` waits likewise, so a
// job must not wait for the thread that enqueued it.
void __sc_par_wait_for_completion(void);

#endif
