// A small transfer each way, with little work between: bound by latency.
#include "doubling.h"

#define TINY_PARAMETERS                              \
  PROBE_PARAMETERS                                   \
  PROBE_ARRAY("scratch_up f32 values", 16384, 16384) \
  PROBE_ARRAY("scratch_down f32 doubled", 16384, 16384)

COTENANT_SETUP(tiny) { probe_fill(group, 2); }

COTENANT_KERNEL_GRID(tiny, 16, 256, TINY_PARAMETERS) { probe_double(group); }
