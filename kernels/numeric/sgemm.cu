// Multiplies two 256×256 matrices.
#include <cotenant/kernel.h>

#if !defined(__CUDACC__) && !defined(__OPENCL_VERSION__)
#include "../simd/routines.hpp"
#endif

COTENANT_KERNEL_GRID(sgemm, 4, 256,
                     "in f32 a[256][256], in f32 b[256][256], out f32 product[256][256]") {
  COTENANT_GLOBAL const float* a = COTENANT_ARG(const float, 0);
  COTENANT_GLOBAL const float* b = COTENANT_ARG(const float, 1);
  COTENANT_GLOBAL float* product = COTENANT_ARG(float, 2);
#if defined(__CUDACC__) || defined(__OPENCL_VERSION__)
  // A block has a quarter of the product, and a thread four squares of 4×4 within it.
  COTENANT_SHARED float columns[16][132] __attribute__((aligned(16)));
  COTENANT_SHARED float rows[16][128] __attribute__((aligned(16)));
  const uint32_t thread = COTENANT_THREAD % 256;
  const uint32_t top = COTENANT_THREAD / 512 * 128;
  const uint32_t left = COTENANT_THREAD / 256 % 2 * 128;
  const uint32_t y = thread / 16 * 4;
  const uint32_t x = thread % 16 * 4;
  float sums[8][8] = {{0}};
  for (uint32_t first = 0; first < 256; first += 16) {
#pragma unroll
    for (uint32_t round = 0; round < 8; ++round) {
      const uint32_t i = round * 256 + thread;
      columns[i % 16][i / 16] = a[(top + i / 16) * 256 + first + i % 16];
      rows[i / 128][i % 128] = b[(first + i / 128) * 256 + left + i % 128];
    }
    COTENANT_SYNC();
#pragma unroll 4
    for (uint32_t k = 0; k < 16; ++k) {
#pragma unroll
      for (uint32_t i = 0; i < 64; ++i) {
        sums[i / 8][i % 8] +=
            columns[k][y + i / 32 * 64 + i / 8 % 4] * rows[k][x + i % 8 / 4 * 64 + i % 4];
      }
    }
    COTENANT_SYNC();
  }
#pragma unroll
  for (uint32_t i = 0; i < 64; ++i) {
    product[(top + y + i / 32 * 64 + i / 8 % 4) * 256 + left + x + i % 8 / 4 * 64 + i % 4] =
        sums[i / 8][i % 8];
  }
#else
  ct::simd::routines().sgemm(a, b, product);
#endif
}
