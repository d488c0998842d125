// Random reads from a table that fits the cache, until a neighbour evicts it.
#include "lookups.h"

#define CACHED_PARAMETERS                           \
  PROBE_PARAMETERS                                  \
  PROBE_ARRAY("scratch f32 table", 2097152, 262144) \
  PROBE_ARRAY("scratch f32 sums", 262144, 4096)

COTENANT_SETUP(cached) { probe_fill(group, 2); }

COTENANT_KERNEL_GRID(cached, 1024, 256, CACHED_PARAMETERS) { probe_sum_lookups(group, 32); }
