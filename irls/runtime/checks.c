// The run-time checks, and the registry of objects that they consult.
#include <stdlib.h>

#include "descriptor.h"

void irls_release_registry(irls_pool *pool) {
  free(pool->registry);
  pool->registry = NULL;
}
