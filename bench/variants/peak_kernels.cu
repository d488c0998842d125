// What a device can do at best. One source, as C, CUDA and OpenCL C.
#include <cotenant/kernel.h>

// Independent chains, enough to fill the arithmetic units.
#if defined(__CUDACC__)
typedef float Chain;
#define CHAINS 16
#define SUM_OF(chain) (chain)
#elif defined(__OPENCL_VERSION__)
typedef float16 Chain;
#define CHAINS 12
#define SUM_OF(chain) dot((chain).lo.lo + (chain).lo.hi, (chain).hi.lo + (chain).hi.hi)
#else
#if defined(__AVX512F__)
typedef float Chain __attribute__((vector_size(64)));
#elif defined(__AVX__)
typedef float Chain __attribute__((vector_size(32)));
#else
typedef float Chain __attribute__((vector_size(16)));
#endif
#define CHAINS 12
#define SUM_OF(chain) (chain)[(int)start % 4]
#endif

// A group makes 3 × 2²³ multiply-adds.
COTENANT_KERNEL(peak_arithmetic, "in f32 start, out f32 sums[256]") {
  const float start = *COTENANT_ARG(const float, 0);
#ifdef __OPENCL_VERSION__
  const Chain zero = 0;
#else
  const Chain zero = {0};
#endif
  Chain chains[CHAINS];
  for (int i = 0; i < CHAINS; ++i) chains[i] = zero + (start + i + COTENANT_THREAD);
  const uint32_t steps = (3U << 23) / (CHAINS * sizeof(Chain) / sizeof(float) * COTENANT_THREADS);
  for (uint32_t step = 0; step < steps; step += 16) {
#if defined(__CUDACC__) || defined(__OPENCL_VERSION__)
#pragma unroll
#else
#pragma GCC unroll 256
#endif
    for (int i = 0; i < 16 * CHAINS; ++i) chains[i % CHAINS] = chains[i % CHAINS] * 0.999F + start;
  }
  float sum = 0;
  for (int i = 0; i < CHAINS; ++i) sum += SUM_OF(chains[i]);
  COTENANT_ARG(float, 1)[COTENANT_THREAD] = sum;
}

// A group reads 64 KiB.
COTENANT_KERNEL(peak_reading, "in u64 words[8192], out u64 found") {
  uint64_t all = 0;
#if defined(__CUDACC__) || defined(__OPENCL_VERSION__)
#pragma unroll
  for (int i = 0; i < 32; ++i) all ^= COTENANT_ARG(const uint64_t, 0)[i * 256 + COTENANT_THREAD];
#else
  // A core fetches more at once from several places.
  const uint64_t* words = COTENANT_ARG(const uint64_t, 0);
  for (int i = 0; i < 2048; ++i)
    all ^= words[i] ^ words[i + 2048] ^ words[i + 4096] ^ words[i + 6144];
#endif
  if (all != 0) *COTENANT_ARG(uint64_t, 1) = all;
}
