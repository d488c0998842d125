// The probes as ordinary CUDA kernels. Each does the work of one group of the built-in kernel with
// its name, less that one's seed and digest.
#pragma once

#include <cstddef>

#define FOR_EACH(i, n)                                                    \
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < (n); \
       i += gridDim.x * size_t{blockDim.x})

__device__ inline unsigned hash(unsigned x) {
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

__global__ void fill(float* values, size_t n) {
  FOR_EACH(i, n) { values[i] = 0.5F + (hash(i) & 0xffff) / 65536.F; }
}

__global__ void triad(float4* out, const float4* a, const float4* b, size_t n) {
  FOR_EACH(i, n) {
    const float4 x = a[i];
    const float4 y = b[i];
    out[i] = make_float4(x.x + 2 * y.x, x.y + 2 * y.y, x.z + 2 * y.z, x.w + 2 * y.w);
  }
}

__global__ void gather(float* out, const float* table, unsigned mask, size_t n, int lookups) {
  FOR_EACH(i, n) {
    float sum = 0;
    for (int k = 0; k < lookups; ++k) sum += __ldcg(table + (hash(i * lookups + k) & mask));
    out[i] = sum;
  }
}

__global__ void chase(float* out, const float* table, unsigned mask, int hops) {
  const unsigned chain = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned place = chain;
  for (int hop = 0; hop < hops; ++hop) {
    place = hash(place + hop + __float_as_uint(__ldcg(table + (place & mask))));
  }
  out[chain] = place;
}

__global__ void multiply_add(float* out, const float* starts, size_t n) {
  FOR_EACH(i, n) {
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
    out[i] = x + y + z + w;
  }
}

__global__ void stencil(float* out, const float* a, int side) {
  FOR_EACH(i, size_t(side) * (side - 2)) {
    const size_t at = i + side;
    out[at] = 0.2F * (a[at] + a[at - 1] + a[at + 1] + a[at - side] + a[at + side]);
  }
}

__global__ void gemm(float* out, const float* a, const float* b, int side) {
  __shared__ float tile_a[16][16];
  __shared__ float tile_b[16][16];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * 16 + y;
  const int column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int first = 0; first < side; first += 16) {
    tile_a[y][x] = a[row * side + first + x];
    tile_b[y][x] = b[(first + y) * side + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  out[row * side + column] = sum;
}

__global__ void scale(float* out, const float* values, size_t n) {
  FOR_EACH(i, n) { out[i] = 2 * values[i]; }
}

__global__ void histogram(unsigned* bins, unsigned mask, size_t n) {
  FOR_EACH(i, n) { atomicAdd(bins + (hash(i) & mask), 1U); }
}

__global__ void options(float* prices, const float* spots, size_t n) {
  FOR_EACH(i, n) {
    const float spot = spots[i];
    const float d = (logf(spot) + 0.05F) / 0.2F;
    prices[i] = spot * normcdff(d) - expf(-0.03F) * normcdff(d - 0.2F);
  }
}
