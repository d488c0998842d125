// 32 steps of Yee's scheme for the fields Ez, Hx and Hy on a plane, at Courant number 0.5. Beyond
// the grid they are 0.
#include <cotenant/kernel.h>

#if !defined(__CUDACC__) && !defined(__OPENCL_VERSION__)
#include "../simd/routines.hpp"
#endif

COTENANT_KERNEL(fdtd, "in f32 fields[3][32][64], out f32 after[3][32][64]") {
  COTENANT_GLOBAL const float* fields = COTENANT_ARG(const float, 0);
  COTENANT_GLOBAL float* after = COTENANT_ARG(float, 1);
#if defined(__CUDACC__) || defined(__OPENCL_VERSION__)
  // A thread keeps eight cells of a column, and shares only what its neighbours need.
  COTENANT_SHARED float shared_ez[33][65];
  COTENANT_SHARED float shared_hy[32][65];
  COTENANT_SHARED float last_hx[5][64];
  const uint32_t x = COTENANT_THREAD % 64;
  const uint32_t band = COTENANT_THREAD / 64;
  float ez[8];
  float hx[8];
  float hy[8];
#pragma unroll
  for (uint32_t i = 0; i < 8; ++i) {
    const uint32_t y = band * 8 + i;
    shared_ez[y][x] = ez[i] = fields[y * 64 + x];
    hx[i] = fields[2048 + y * 64 + x];
    hy[i] = fields[4096 + y * 64 + x];
    if (x == 0) shared_ez[y][64] = shared_hy[y][0] = 0;
  }
  if (band == 0) shared_ez[32][x] = last_hx[0][x] = 0;
  for (uint32_t step = 0; step < 32; ++step) {
    COTENANT_SYNC();
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i) {
      const uint32_t y = band * 8 + i;
      hx[i] -= 0.5F * ((i < 7 ? ez[(i + 1) % 8] : shared_ez[y + 1][x]) - ez[i]);
      shared_hy[y][x + 1] = hy[i] += 0.5F * (shared_ez[y][x + 1] - ez[i]);
    }
    last_hx[band + 1][x] = hx[7];
    COTENANT_SYNC();
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i) {
      const uint32_t y = band * 8 + i;
      const float hx_above = i > 0 ? hx[(i + 7) % 8] : last_hx[band][x];
      shared_ez[y][x] = ez[i] += 0.5F * ((hy[i] - shared_hy[y][x]) - (hx[i] - hx_above));
    }
  }
#pragma unroll
  for (uint32_t i = 0; i < 8; ++i) {
    const uint32_t cell = (band * 8 + i) * 64 + x;
    after[cell] = ez[i];
    after[2048 + cell] = hx[i];
    after[4096 + cell] = hy[i];
  }
#else
  ct::simd::routines().fdtd(fields, after);
#endif
}
