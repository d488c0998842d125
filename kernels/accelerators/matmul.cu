// Multiplies two 32×32 matrices of integers.
#include <cotenant/kernel.h>

COTENANT_KERNEL(matmul, "in i32 a[32][32], in i32 b[32][32], out i32 product[32][32]") {
  const uint32_t side = 32;
  // Unsigned arithmetic gives the same bits, and wraps.
  COTENANT_GLOBAL const uint32_t* a = COTENANT_ARG(const uint32_t, 0);
  COTENANT_GLOBAL const uint32_t* b = COTENANT_ARG(const uint32_t, 1);
  COTENANT_GLOBAL uint32_t* product = COTENANT_ARG(uint32_t, 2);
  COTENANT_FOR_EACH(i, side * side) {
    uint32_t sum = 0;
    for (uint32_t k = 0; k < side; ++k) sum += a[i / side * side + k] * b[k * side + i % side];
    product[i] = sum;
  }
}
