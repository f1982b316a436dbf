// The locks that guard pools and their region once the process has threads.
#ifndef IRLS_POOL_LOCKS_H
#define IRLS_POOL_LOCKS_H

#include "forking.h"

// The lock is not in the descriptor, so that `fork` can take them all.
void irls_lock_pool(const void *pool);
void irls_unlock_pool(const void *pool);

// It is taken after a pool's, and only if there are threads.
void irls_lock_region(void);
void irls_unlock_region(void);

#endif
