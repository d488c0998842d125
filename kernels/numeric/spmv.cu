// Multiplies a sparse matrix by a vector. Each row has 32 entries, of which the spare ones are 0.
#include <cotenant/kernel.h>

#if !defined(__CUDACC__) && !defined(__OPENCL_VERSION__)
#include "../simd/routines.hpp"
#endif

// It fails with 1, as kBadIndex, for a column that the vector does not have.
COTENANT_KERNEL(spmv,
                "const f32 vector[], in f32 values[n<=128][32], in u32 columns[n][32], "
                "out f32 product[n]") {
  COTENANT_GLOBAL const float* vector = COTENANT_ARG(const float, 0);
  COTENANT_GLOBAL const float* values = COTENANT_ARG(const float, 1);
  COTENANT_GLOBAL const uint32_t* columns = COTENANT_ARG(const uint32_t, 2);
  COTENANT_GLOBAL float* product = COTENANT_ARG(float, 3);
  const uint64_t size = COTENANT_COUNT(0);
  const uint32_t rows = COTENANT_COUNT(3);
#if defined(__CUDACC__) || defined(__OPENCL_VERSION__)
  // Neighbouring threads read neighbouring entries; only the sums go by rows.
  COTENANT_SHARED float terms[128][33];
  int32_t is_bad = 0;
#pragma unroll
  for (uint32_t round = 0; round < 16; ++round) {
    const uint32_t i = round * 256 + (uint32_t)COTENANT_THREAD;
    if (i >= 32 * rows) continue;
    const uint32_t column = columns[i];
    is_bad |= column >= size;
    terms[i / 32][i % 32] = values[i] * (column < size ? vector[column] : 0);
  }
  COTENANT_SYNC();
  if (is_bad) COTENANT_FAIL(1);
  COTENANT_FOR_EACH(row, rows) {
    float sum = 0;
    for (uint32_t i = 0; i < 32; ++i) sum += terms[row][i];
    product[row] = sum;
  }
#else
  if (!ct::simd::routines().spmv(vector, size, values, columns, rows, product)) COTENANT_FAIL(1);
#endif
}
