// BRIEF-256: each bit says whether one sum of 5×5 pixels near a corner is less than another.
#include "../simd/routines.hpp"
#include "geometry.h"

#ifdef __CUDACC__
// A thread to each test.
COTENANT_FUNCTION void brief_tile(const uint8_t* tile, const uint32_t* corners,
                                  uint32_t* descriptors) {
  __shared__ uint16_t rows[kTilePixels];
  __shared__ uint16_t boxes[kTilePixels];
  for (int32_t i = threadIdx.x + 2; i < kTilePixels - 2; i += blockDim.x)
    rows[i] = tile[i - 2] + tile[i - 1] + tile[i] + tile[i + 1] + tile[i + 2];
  __syncthreads();
  for (int32_t i = threadIdx.x + 3 * kTileSide; i < kTilePixels - 3 * kTileSide; i += blockDim.x) {
    boxes[i] = rows[i - 2 * kTileSide] + rows[i - kTileSide] + rows[i] + rows[i + kTileSide] +
               rows[i + 2 * kTileSide];
  }
  __syncthreads();
  const int32_t first = brief_offset(2 * threadIdx.x);
  const int32_t second = brief_offset(2 * threadIdx.x + 1);
  for (int32_t i = 0; i < kTileCorners; ++i) {
    const int32_t centre = corner_y(corners[i]) * kTileSide + corner_x(corners[i]);
    const uint32_t word =
        __ballot_sync(~0U, corners[i] != 0 && boxes[centre + first] < boxes[centre + second]);
    if (threadIdx.x % 32 == 0) descriptors[i * kDescriptorWords + threadIdx.x / 32] = word;
  }
}
#endif

COTENANT_KERNEL(brief, "in u8 tile[96][96], in u32 corners[32], out u32 descriptors[32][8]") {
  // A checked copy: the caller can change its own buffers meanwhile.
  COTENANT_SHARED uint32_t corners[kTileCorners];
  COTENANT_FOR_EACH(i, kTileCorners) {
    corners[i] = COTENANT_ARG(const uint32_t, 1)[i];
  }
  COTENANT_SYNC();
  for (const uint32_t corner : corners) {
    if (corner != 0 && !(is_in_core(corner_x(corner)) && is_in_core(corner_y(corner))))
      COTENANT_FAIL(kBadIndex);
  }
  CPU_OR_GPU(brief, brief_tile)(COTENANT_ARG(const uint8_t, 0), corners, COTENANT_ARG(uint32_t, 2));
}
