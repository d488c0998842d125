// Prices call options in the manner of Black and Scholes: bound by special functions.
#include "probe.h"

#ifndef __CUDACC__
#include <cmath>
#endif

#define OPTIONS_PARAMETERS                        \
  PROBE_PARAMETERS                                \
  PROBE_ARRAY("scratch f32 spots", 4194304, 8192) \
  PROBE_ARRAY("scratch f32 prices", 4194304, 8192)

COTENANT_FUNCTION float options_normal_cdf(float x) {
  return PROBE_CHOOSE(normcdff(x), 0.5F * erfcf(-0.70710678F * x));
}

COTENANT_SETUP(options) { probe_fill(group, 2); }

COTENANT_KERNEL_GRID(options, 1024, 256, OPTIONS_PARAMETERS) {
  constexpr float kRate = 0.03F;
  constexpr float kVolatility = 0.2F;
  constexpr float kDrift = kRate + kVolatility * kVolatility / 2;
  const uint32_t seed = probe_seed(group);
  const float* spots = COTENANT_ARG(const float, 2);
  float* prices = COTENANT_ARG(float, 3);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(3)) {
    const float spot = spots[i];
    const float d = (logf(spot) + kDrift) / kVolatility;
    prices[i] = spot * options_normal_cdf(d) - expf(-kRate) * options_normal_cdf(d - kVolatility);
  }
  probe_digest(group, seed, COTENANT_COUNT(3), [=](uint64_t i) { return prices[i]; });
}
