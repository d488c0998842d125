// Adds two vectors of any length.
#include <cotenant/kernel.h>

COTENANT_KERNEL(vadd, "in i32 a[n<=1024], in i32 b[n], out i32 sum[n]") {
  // Unsigned arithmetic gives the same bits, and wraps.
  COTENANT_GLOBAL const uint32_t* a = COTENANT_ARG(const uint32_t, 0);
  COTENANT_GLOBAL const uint32_t* b = COTENANT_ARG(const uint32_t, 1);
  COTENANT_GLOBAL uint32_t* sum = COTENANT_ARG(uint32_t, 2);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    sum[i] = a[i] + b[i];
  }
}
