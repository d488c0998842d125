// Random reads from a table that is larger than the caches.
#include "lookups.h"

#define GATHER_PARAMETERS                             \
  PROBE_PARAMETERS                                    \
  PROBE_ARRAY("scratch f32 table", 67108864, 4194304) \
  PROBE_ARRAY("scratch f32 sums", 262144, 2048)

COTENANT_SETUP(gather) { probe_fill(group, 2); }

COTENANT_KERNEL_GRID(gather, 1024, 256, GATHER_PARAMETERS) { probe_sum_lookups(group, 16); }
