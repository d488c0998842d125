// For each query, the descriptor of the map that differs in the fewest bits, and how near the next
// is.
#include "../simd/routines.hpp"
#include "geometry.h"

#ifdef __CUDACC__
// A thread of each warp to each query. The warps share the map out.
COTENANT_FUNCTION void hamming_search(const uint32_t* map, uint32_t entries,
                                      const uint32_t* queries, uint32_t count, uint32_t* nearest) {
  constexpr uint32_t kWarps = 16;
  constexpr uint32_t kBatch = 512;
  __shared__ __align__(16) uint32_t batch[kBatch * kDescriptorWords];
  __shared__ uint32_t found[2 * kWarps][32];
  const uint32_t lane = threadIdx.x % 32;
  const uint32_t warp = threadIdx.x / 32;
  uint32_t query[kDescriptorWords];
  for (int32_t i = 0; i < kDescriptorWords; ++i)
    query[i] = lane < count ? queries[lane * kDescriptorWords + i] : 0;
  uint32_t best = kNoMatch;
  uint32_t second = kNoMatch;
  for (uint32_t first = 0; first < entries; first += kBatch) {
    const uint32_t size = min(kBatch, entries - first);
    for (uint32_t i = threadIdx.x; i < size * kDescriptorWords; i += blockDim.x)
      batch[i] = map[first * kDescriptorWords + i];
    __syncthreads();
#pragma unroll 4
    for (uint32_t entry = warp; entry < size; entry += kWarps) {
      uint32_t distance = 0;
      for (int32_t i = 0; i < kDescriptorWords; ++i)
        distance += __popc(query[i] ^ batch[entry * kDescriptorWords + i]);
      keep_two_least(distance << kMatchIndexBits | (first + entry), best, second);
    }
    __syncthreads();
  }
  found[2 * warp][lane] = best;
  found[2 * warp + 1][lane] = second;
  __syncthreads();
  if (threadIdx.x >= count) return;
  for (uint32_t i = 2; i < 2 * kWarps; ++i) keep_two_least(found[i][lane], best, second);
  write_match(best, second, nearest + 3 * lane);
}
#endif

COTENANT_KERNEL_GRID(hamming, 1, 512,
                     "const u32 map[][8], in u32 queries[n<=32][8], out u32 nearest[n][3]") {
  const uint64_t entries = COTENANT_COUNT(0) / kDescriptorWords;
  if (entries > 1U << kMatchIndexBits) COTENANT_FAIL(kTooLong);
  CPU_OR_GPU(hamming, hamming_search)
  (COTENANT_ARG(const uint32_t, 0), entries, COTENANT_ARG(const uint32_t, 1),
   COTENANT_COUNT(1) / kDescriptorWords, COTENANT_ARG(uint32_t, 2));
}
