// Multiplies a sparse matrix, stored in compressed rows, by a vector.
#include "../common.h"

COTENANT_KERNEL(crs,
                "in f64 values[1666], in i32 columns[1666], in i32 row_starts[495], "
                "in f64 vector[494], out f64 product[494]") {
  constexpr uint32_t kValues = 1666;
  constexpr uint32_t kSide = 494;
  const double* values = COTENANT_ARG(const double, 0);
  // Read as unsigned, a negative index is too large.
  const uint32_t* columns = COTENANT_ARG(const uint32_t, 1);
  const uint32_t* row_starts = COTENANT_ARG(const uint32_t, 2);
  const double* vector = COTENANT_ARG(const double, 3);

  // There is no barrier, so a thread may fail on its own.
  COTENANT_FOR_EACH(row, kSide) {
    const uint32_t first = row_starts[row];
    const uint32_t end = row_starts[row + 1];
    if (first > end || end > kValues) COTENANT_FAIL(kBadRange);
    double sum = 0;
    for (uint32_t i = first; i < end; ++i) {
      const uint32_t column = columns[i];
      if (column >= kSide) COTENANT_FAIL(kBadIndex);
      sum += values[i] * vector[column];
    }
    COTENANT_ARG(double, 4)[row] = sum;
  }
}
