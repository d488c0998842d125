// Loads the bus: a large transfer each way, with little work between.
#include "doubling.h"

#define UPLOAD_PARAMETERS                                \
  PROBE_PARAMETERS                                       \
  PROBE_ARRAY("scratch_up f32 values", 2097152, 1048576) \
  PROBE_ARRAY("scratch_down f32 doubled", 2097152, 1048576)

COTENANT_SETUP(upload) { probe_fill(group, 2); }

COTENANT_KERNEL_GRID(upload, 1024, 256, UPLOAD_PARAMETERS) { probe_double(group); }
