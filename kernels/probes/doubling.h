// The body of `upload` and `tiny`, whose cost lies in the transfers around it.
#pragma once

#include "probe.h"

// Argument 3 becomes twice argument 2.
COTENANT_FUNCTION void probe_double(const cotenant_group* group) {
  const uint32_t seed = probe_seed(group);
  const float* values = COTENANT_ARG(const float, 2);
  float* doubled = COTENANT_ARG(float, 3);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(3)) {
    doubled[i] = 2 * values[i];
  }
  probe_digest(group, seed, COTENANT_COUNT(3), [=](uint64_t i) { return doubled[i]; });
}
