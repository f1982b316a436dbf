// The pool descriptor, which the pool runtime and the check runtime share.
#ifndef IRLS_DESCRIPTOR_H
#define IRLS_DESCRIPTOR_H

// In IR it is `[16 x ptr]`. To the check runtime, all zeros is a pool with nothing registered.
typedef struct irls_pool {
  void *allocator[15];  // The pool runtime's own.
  void *registry;       // The check runtime's own. `poolinit` clears it.
} irls_pool;

// Forgets all that is registered with a pool. `pooldestroy` calls it if `registry` is not null.
void irls_release_registry(irls_pool *pool);

#endif
