// Counts hashes into bins: on a GPU, bound by atomic additions in the shared cache.
//
// Clearing the bins would be work of another kind. So each group turns every bin from its count to
// minus its count, or back, and any one group's result can still be checked.
#include "probe.h"

#define HISTOGRAM_PARAMETERS                       \
  PROBE_PARAMETERS                                 \
  PROBE_ARRAY("scratch u32 bins", 1048576, 131072) \
  PROBE_ARRAY("scratch u32 state", 2, 2)

struct HistogramState {
  uint32_t sign;  // of the bins: 0 before the first group, then 1 and -1 in turn
  uint32_t blocks_done;
};

// In a kernel with a fence, atomicAdd waits for the old value even if nobody reads it, which takes
// 1.3 times as long on an H100.
COTENANT_FUNCTION void histogram_add(uint32_t* bin, uint32_t amount) {
#ifdef __CUDACC__
  asm volatile("red.global.add.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(bin)), "r"(amount)
               : "memory");
#else
  *bin += amount;
#endif
}

// True in one block of a group, which then sees what all the others wrote.
COTENANT_FUNCTION bool histogram_finished_last([[maybe_unused]] HistogramState* state) {
#ifdef __CUDACC__
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicInc(&state->blocks_done, gridDim.x - 1) == gridDim.x - 1;  // wraps to 0
    if (last) __threadfence();
  }
  __syncthreads();
  return last;
#else
  return true;
#endif
}

COTENANT_KERNEL_GRID(histogram, 1024, 256, HISTOGRAM_PARAMETERS) {
  constexpr uint32_t kItems = PROBE_CHOOSE(4194304, 131072);
  const uint32_t seed = probe_seed(group);
  uint32_t* bins = COTENANT_ARG(uint32_t, 2);
  const uint32_t mask = COTENANT_COUNT(2) - 1;
  HistogramState* state = COTENANT_ARG(HistogramState, 3);
  const uint32_t old_sign = state->sign;
  const uint32_t sign = old_sign == 1 ? ~0U : 1;

  COTENANT_FOR_EACH(i, kItems) {
    histogram_add(bins + (mix_bits(i) & mask), sign - old_sign);
  }

  if (!histogram_finished_last(state)) return;
  const uint32_t thread = PROBE_CHOOSE(threadIdx.x, 0);
  if (thread == 0) state->sign = sign;
  for (uint32_t entry = thread; entry < kDigestValues; entry += PROBE_CHOOSE(blockDim.x, 1)) {
    const volatile uint32_t* bin = bins + (mix_bits(mix_bits(seed) + entry) & mask);
    COTENANT_ARG(float, 1)[entry] = static_cast<float>(*bin * sign);
  }
}
