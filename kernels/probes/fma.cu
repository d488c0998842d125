// Multiplies and adds in registers: bound by arithmetic, and hardly slowed by any neighbour.
#include "probe.h"

#define FMA_PARAMETERS                           \
  PROBE_PARAMETERS                               \
  PROBE_ARRAY("scratch f32 starts", 524288, 256) \
  PROBE_ARRAY("scratch f32 sums", 524288, 256)

COTENANT_SETUP(fma) { probe_fill(group, 2); }

COTENANT_KERNEL_GRID(fma, 1024, 256, FMA_PARAMETERS) {
  // Keeps the digest away from zero, where rounding would exceed any relative tolerance.
  constexpr float kOffset = 64;
  const uint32_t seed = probe_seed(group);
  const float* starts = COTENANT_ARG(const float, 2);
  float* sums = COTENANT_ARG(float, 3);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(3)) {
    float x = starts[i];
    float y = x * 0.3F;
    float z = x * 0.7F;
    float w = x * 0.1F;
    for (int step = 0; step < 512; ++step) {
      x = x * 0.999F + y;
      y = y * 0.998F - z * 1e-3F;
      z = z * 0.997F + w;
      w = w * 0.5F + 1e-3F;
    }
    sums[i] = x + y + z + w;
  }
  probe_digest(group, seed, COTENANT_COUNT(3), [=](uint64_t i) { return sums[i] + kOffset; });
}
