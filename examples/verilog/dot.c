/* The CPU variant of dot.sv, with which `cotenant kernel test dot.sv dot.c` compares it. */
#include <cotenant/kernel.h>

COTENANT_KERNEL(dot,
                "const u32 shift, const i32 weights[16], in i32 rows[n<=64][16], "
                "out i32 products[n]") {
  const uint32_t shift = *COTENANT_ARG(const uint32_t, 0);
  /* Unsigned arithmetic gives the same bits, and wraps. */
  const uint32_t* weights = COTENANT_ARG(const uint32_t, 1);
  const uint32_t* rows = COTENANT_ARG(const uint32_t, 2);
  int32_t* products = COTENANT_ARG(int32_t, 3);
  if (shift > 31) COTENANT_FAIL(1);
  COTENANT_FOR_EACH(row, COTENANT_COUNT(3)) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < 16; ++i) sum += weights[i] * rows[16 * row + i];
    products[row] = (int32_t)sum >> shift;
  }
}
