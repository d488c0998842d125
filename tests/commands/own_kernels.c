/* A user's kernels, with every kind of parameter. */
#include <cotenant/kernel.h>

COTENANT_KERNEL(axpy, "const f32 a, in f32 x[n<=4], inout f32 y[n]") {
  const float a = *COTENANT_ARG(const float, 0);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(1)) {
    COTENANT_ARG(float, 2)[i] += a * COTENANT_ARG(const float, 1)[i];
  }
}

COTENANT_KERNEL(negate, "in i32 x[n<=4], out i32 y[n]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    COTENANT_ARG(int32_t, 1)[i] = -COTENANT_ARG(const int32_t, 0)[i];
  }
}

COTENANT_KERNEL(transpose, "in u8 x[2][3], out u8 y[3][2]") {
  COTENANT_FOR_EACH(i, 6) {
    COTENANT_ARG(uint8_t, 1)[i % 3 * 2 + i / 3] = COTENANT_ARG(const uint8_t, 0)[i];
  }
}

COTENANT_KERNEL(count, "out u8 y[]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    COTENANT_ARG(uint8_t, 0)[i] = (uint8_t)(10 * group->index + i);
  }
}

COTENANT_KERNEL(refuse, "out u8 y") { COTENANT_FAIL(7); }
