// Correlates an image with a 3×3 filter, anchored top left. Where it does not fit, the result is 0.
#include <cotenant/kernel.h>

COTENANT_KERNEL(stencil2d, "in i32 image[128][64], in i32 filter[3][3], out i32 result[128][64]") {
  constexpr uint32_t kRows = 128;
  constexpr uint32_t kColumns = 64;
  // Unsigned arithmetic gives the same bits, and wraps.
  const uint32_t* image = COTENANT_ARG(const uint32_t, 0);
  uint32_t* result = COTENANT_ARG(uint32_t, 2);
  uint32_t filter[9];
  for (uint32_t tap = 0; tap < 9; ++tap) filter[tap] = COTENANT_ARG(const uint32_t, 1)[tap];

  COTENANT_FOR_EACH(i, kRows * kColumns) {
    uint32_t sum = 0;
    if (i / kColumns < kRows - 2 && i % kColumns < kColumns - 2) {
      for (uint32_t tap = 0; tap < 9; ++tap) {
        sum += filter[tap] * image[i + tap / 3 * kColumns + tap % 3];
      }
    }
    result[i] = sum;
  }
}
