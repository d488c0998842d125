// Multiplies two 64×64 matrices, block by block.
#include <cotenant/kernel.h>

COTENANT_KERNEL(blocked, "in f64 a[64][64], in f64 b[64][64], out f64 product[64][64]") {
  constexpr uint32_t kSide = 64;
  constexpr uint32_t kBlock = 4;
  constexpr uint32_t kBlocks = kSide / kBlock;
  const double* a = COTENANT_ARG(const double, 0);
  const double* b = COTENANT_ARG(const double, 1);
  double* product = COTENANT_ARG(double, 2);

  // A block of sums stays in registers, so each value that is loaded is used four times.
  COTENANT_FOR_EACH(block, kBlocks * kBlocks) {
    const uint64_t top = block / kBlocks * kBlock;
    const uint64_t left = block % kBlocks * kBlock;
    double sums[kBlock][kBlock] = {};
    for (uint32_t k = 0; k < kSide; ++k) {
      for (uint32_t i = 0; i < kBlock; ++i) {
        for (uint32_t j = 0; j < kBlock; ++j) {
          sums[i][j] += a[(top + i) * kSide + k] * b[k * kSide + left + j];
        }
      }
    }
    for (uint32_t i = 0; i < kBlock; ++i) {
      for (uint32_t j = 0; j < kBlock; ++j) product[(top + i) * kSide + left + j] = sums[i][j];
    }
  }
}
