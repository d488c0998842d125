// Multiplies two 32×32 matrices of integers.
#include <cotenant/kernel.h>

COTENANT_KERNEL(matmul, "in i32 a[32][32], in i32 b[32][32], out i32 product[32][32]") {
  constexpr uint32_t kSide = 32;
  // Unsigned arithmetic gives the same bits, and wraps.
  const uint32_t* a = COTENANT_ARG(const uint32_t, 0);
  const uint32_t* b = COTENANT_ARG(const uint32_t, 1);
  uint32_t* product = COTENANT_ARG(uint32_t, 2);
  COTENANT_FOR_EACH(i, kSide * kSide) {
    uint32_t sum = 0;
    for (uint32_t k = 0; k < kSide; ++k) sum += a[i / kSide * kSide + k] * b[k * kSide + i % kSide];
    product[i] = sum;
  }
}
