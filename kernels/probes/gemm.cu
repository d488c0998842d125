// A dense matrix product: bound by the memory nearest to the arithmetic.
#include "probe.h"

#define GEMM_PARAMETERS                       \
  PROBE_PARAMETERS                            \
  PROBE_ARRAY("scratch f32 a", 262144, 16384) \
  PROBE_ARRAY("scratch f32 b", 262144, 16384) \
  PROBE_ARRAY("scratch f32 product", 262144, 16384)

COTENANT_SETUP(gemm) {
  probe_fill(group, 2);
  probe_fill(group, 3, COTENANT_COUNT(2));
}

COTENANT_KERNEL_GRID(gemm, 1024, 256, GEMM_PARAMETERS) {
  constexpr uint32_t kSide = PROBE_CHOOSE(512, 128);
  const uint32_t seed = probe_seed(group);
  const float* a = COTENANT_ARG(const float, 2);
  const float* b = COTENANT_ARG(const float, 3);
  float* product = COTENANT_ARG(float, 4);
#ifdef __CUDACC__
  // A block computes one tile, and a thread one element of it.
  constexpr uint32_t kTile = 16;
  __shared__ float tile_a[kTile][kTile];
  __shared__ float tile_b[kTile][kTile];
  const uint32_t x = threadIdx.x % kTile;
  const uint32_t y = threadIdx.x / kTile;
  const uint32_t row = blockIdx.x / (kSide / kTile) * kTile + y;
  const uint32_t column = blockIdx.x % (kSide / kTile) * kTile + x;
  float sum = 0;
#pragma unroll 1
  for (uint32_t first = 0; first < kSide; first += kTile) {
    tile_a[y][x] = a[row * kSide + first + x];
    tile_b[y][x] = b[(first + y) * kSide + column];
    __syncthreads();
    for (uint32_t k = 0; k < kTile; ++k) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  product[row * kSide + column] = sum;
  probe_digest(group, seed, COTENANT_COUNT(4), [=](uint64_t) { return sum; });
#else
  for (uint32_t row = 0; row < kSide; ++row) {
    float sums[kSide] = {};
    for (uint32_t k = 0; k < kSide; ++k) {
      for (uint32_t j = 0; j < kSide; ++j) sums[j] += a[row * kSide + k] * b[k * kSide + j];
    }
    for (uint32_t j = 0; j < kSide; ++j) product[row * kSide + j] = sums[j];
  }
  probe_digest(group, seed, COTENANT_COUNT(4), [=](uint64_t i) { return product[i]; });
#endif
}
