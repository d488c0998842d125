// Chains of reads in which each gives the next one's address: bound by memory latency.
#include "probe.h"

#define CHASE_PARAMETERS                             \
  PROBE_PARAMETERS                                   \
  PROBE_ARRAY("scratch f32 table", 2097152, 2097152) \
  PROBE_ARRAY("scratch u32 ends", 1024, 16)

COTENANT_SETUP(chase) { probe_fill(group, 2); }

COTENANT_KERNEL_GRID(chase, 16, 64, CHASE_PARAMETERS) {
  constexpr uint32_t kHops = PROBE_CHOOSE(1000, 250);
  const uint32_t seed = probe_seed(group);
  const float* table = COTENANT_ARG(const float, 2);
  const uint32_t mask = COTENANT_COUNT(2) - 1;
  uint32_t* ends = COTENANT_ARG(uint32_t, 3);
  COTENANT_FOR_EACH(chain, COTENANT_COUNT(3)) {
    uint32_t place = probe_path(seed) + chain;
    PROBE_UNROLL
    for (uint32_t hop = 0; hop < kHops; ++hop) {
      const float value = probe_load(table + (place & mask));
      const uint32_t bits =
          PROBE_CHOOSE(__float_as_uint(value), __builtin_bit_cast(uint32_t, value));
      place = mix_bits(place + hop + bits);
    }
    ends[chain] = place;
  }
  probe_digest(group, seed, COTENANT_COUNT(3),
               [=](uint64_t chain) { return static_cast<float>(ends[chain]); });
}
