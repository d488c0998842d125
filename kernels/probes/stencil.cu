// A five-point average over a square: streams through memory, with reuse from the cache.
#include "probe.h"

#define STENCIL_PARAMETERS                            \
  PROBE_PARAMETERS                                    \
  PROBE_ARRAY("scratch f32 square", 16777216, 589824) \
  PROBE_ARRAY("scratch f32 averages", 16769024, 588288)

COTENANT_SETUP(stencil) { probe_fill(group, 2); }

COTENANT_KERNEL_GRID(stencil, 1024, 256, STENCIL_PARAMETERS) {
  constexpr uint32_t kSide = PROBE_CHOOSE(4096, 768);
  const uint32_t seed = probe_seed(group);
  const float* square = COTENANT_ARG(const float, 2);
  float* averages = COTENANT_ARG(float, 3);  // of all rows but the first and the last
  COTENANT_FOR_EACH(i, COTENANT_COUNT(3)) {
    const uint64_t centre = i + kSide;
    averages[i] = 0.2F * (square[centre] + square[centre - 1] + square[centre + 1] +
                          square[centre - kSide] + square[centre + kSide]);
  }
  probe_digest(group, seed, COTENANT_COUNT(3), [=](uint64_t i) { return averages[i]; });
}
