// The body of `gather` and `cached`, which differ in the size of their table.
#pragma once

#include "probe.h"

// Each element of argument 3 becomes a sum of random elements of argument 2.
COTENANT_FUNCTION void probe_sum_lookups(const cotenant_group* group, uint32_t lookups) {
  const uint32_t seed = probe_seed(group);
  const uint32_t path = probe_path(seed);
  const float* table = COTENANT_ARG(const float, 2);
  const uint32_t mask = COTENANT_COUNT(2) - 1;
  float* sums = COTENANT_ARG(float, 3);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(3)) {
    float sum = 0;
    PROBE_UNROLL
    for (uint32_t lookup = 0; lookup < lookups; ++lookup) {
      sum += probe_load(table + (mix_bits(path + i * lookups + lookup) & mask));
    }
    sums[i] = sum;
  }
  probe_digest(group, seed, COTENANT_COUNT(3), [=](uint64_t i) { return sums[i]; });
}
