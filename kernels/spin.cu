// Takes a time that the caller chooses and touches no memory: each step needs the one before.
#include <cotenant/kernel.h>

COTENANT_KERNEL_GRID(spin, 1, 1, "in u32 rounds, out u64 result") {
  // A running group cannot be interrupted, and a GPU thread needs about 10 ns a step.
  const uint32_t most = 1U << 25U;
  const uint32_t asked = *COTENANT_ARG(const uint32_t, 0);
  const uint32_t rounds = asked < most ? asked : most;
  uint64_t state = 1;
  for (uint32_t round = 0; round < rounds; ++round) {
    state = (state ^ (state >> 32U)) * 0x9e3779b97f4a7c15U;
  }
  *COTENANT_ARG(uint64_t, 1) = state;
}
