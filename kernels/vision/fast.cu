// FAST-9 with 3×3 suppression, keeping the two strongest corners in each cell of a tile's core.
#include "../simd/routines.hpp"
#include "geometry.h"

#ifdef __CUDACC__
// By how much nine neighbours in a row on the circle are all brighter than the pixel, or all
// darker.
COTENANT_FUNCTION uint8_t fast_strength(const uint8_t* pixel) {
  int32_t ring[16];
#pragma unroll
  for (uint32_t i = 0; i < 16; ++i) ring[i] = pixel[ring_offset(i)];
  int32_t low[16];
  int32_t high[16];
#pragma unroll
  for (uint32_t i = 0; i < 16; ++i) {
    low[i] = min(min(ring[i], ring[(i + 1) % 16]), ring[(i + 2) % 16]);
    high[i] = max(max(ring[i], ring[(i + 1) % 16]), ring[(i + 2) % 16]);
  }
  int32_t brighter = pixel[0];
  int32_t darker = pixel[0];
#pragma unroll
  for (uint32_t i = 0; i < 16; ++i) {
    brighter = max(brighter, min(min(low[i], low[(i + 3) % 16]), low[(i + 6) % 16]));
    darker = min(darker, max(max(high[i], high[(i + 3) % 16]), high[(i + 6) % 16]));
  }
  // With differences in the loop instead, and a negated max, an H200 gave wrong scores.
  return max(brighter - pixel[0], pixel[0] - darker);
}

COTENANT_FUNCTION void fast_tile(const uint8_t* tile, uint8_t threshold, uint32_t* corners) {
  constexpr int32_t kSide = kCoreSide + 2;
  __shared__ uint8_t strengths[kSide][kSide];
  COTENANT_FOR_EACH(i, kSide * kSide) {
    const int32_t x = static_cast<int32_t>(i) % kSide;
    const int32_t y = static_cast<int32_t>(i) / kSide;
    strengths[y][x] = fast_strength(tile + (y + kTileMargin - 1) * kTileSide + x + kTileMargin - 1);
  }
  __syncthreads();

  // A thread takes one column of a cell. Words are inverted, so that the least is the strongest.
  const int32_t cell = threadIdx.x / kCellSide;
  const int32_t x = cell % kCellsAcross * kCellSide + threadIdx.x % kCellSide;
  uint32_t best = ~0U;
  uint32_t second = ~0U;
  for (int32_t row = 0; row < kCellSide; ++row) {
    const int32_t y = cell / kCellsAcross * kCellSide + row;
    int32_t around = threshold;
    for (int32_t i = 0; i < 9; ++i) {
      if (i != 4) around = max(around, int32_t{strengths[y + i / 3][x + i % 3]});
    }
    if (const int32_t own = strengths[y + 1][x + 1]; own > around)
      keep_two_least(~corner_word(own - 1, x + kTileMargin, y + kTileMargin), best, second);
  }
  for (int32_t gap = kCellSide / 2; gap > 0; gap /= 2) {
    const uint32_t other_best = __shfl_xor_sync(~0U, best, gap);
    const uint32_t other_second = __shfl_xor_sync(~0U, second, gap);
    keep_two_least(other_best, best, second);
    keep_two_least(other_second, best, second);
  }
  if (threadIdx.x % kCellSide < 2)
    corners[2 * cell + threadIdx.x % 2] = threadIdx.x % 2 == 0 ? ~best : ~second;
}
#endif

COTENANT_KERNEL(fast, "const u8 threshold, in u8 tile[96][96], out u32 corners[32]") {
  CPU_OR_GPU(fast, fast_tile)
  (COTENANT_ARG(const uint8_t, 1), *COTENANT_ARG(const uint8_t, 0), COTENANT_ARG(uint32_t, 2));
}
