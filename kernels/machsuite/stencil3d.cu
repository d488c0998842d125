// A seven-point stencil: one weight for the centre, one for its neighbours. Faces are copied.
#include <cotenant/kernel.h>

COTENANT_KERNEL(stencil3d,
                "in i32 weights[2], in i32 grid[32][32][16], out i32 result[32][32][16]") {
  constexpr uint32_t kPlanes = 32;
  constexpr uint32_t kRows = 32;
  constexpr uint32_t kColumns = 16;
  constexpr uint32_t kPlane = kRows * kColumns;
  // Unsigned arithmetic gives the same bits, and wraps.
  const uint32_t centre_weight = COTENANT_ARG(const uint32_t, 0)[0];
  const uint32_t neighbour_weight = COTENANT_ARG(const uint32_t, 0)[1];
  const uint32_t* grid = COTENANT_ARG(const uint32_t, 1);
  uint32_t* result = COTENANT_ARG(uint32_t, 2);

  COTENANT_FOR_EACH(i, kPlanes * kPlane) {
    const uint64_t plane = i / kPlane;
    const uint64_t row = i / kColumns % kRows;
    const uint64_t column = i % kColumns;
    if (plane == 0 || plane == kPlanes - 1 || row == 0 || row == kRows - 1 || column == 0 ||
        column == kColumns - 1) {
      result[i] = grid[i];
      continue;
    }
    const uint32_t around = grid[i - 1] + grid[i + 1] + grid[i - kColumns] + grid[i + kColumns] +
                            grid[i - kPlane] + grid[i + kPlane];
    result[i] = centre_weight * grid[i] + neighbour_weight * around;
  }
}
