// What the runtimes agree on about threads and `fork`.
#ifndef IRLS_FORKING_H
#define IRLS_FORKING_H

#include <stdbool.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IRLS_HAS_THREADS (!__libc_single_threaded)
#define IRLS_SURELY_HAS_THREADS IRLS_HAS_THREADS
#else
#define IRLS_HAS_THREADS true
#define IRLS_SURELY_HAS_THREADS false
#endif

// These mark the constructors that call `pthread_atfork`. First use would be too late, for another
// thread may be in `fork` by then.
//
// Handlers that are registered earlier run closer to the fork, on both sides of it. So the
// program's own handlers may use the runtime, and a job ends before the locks it needs are taken.
#define IRLS_GUARDS_LOCKS __attribute__((constructor(101)))
#define IRLS_GUARDS_JOBS __attribute__((constructor(102)))

#endif
