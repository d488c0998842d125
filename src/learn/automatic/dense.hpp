// Products of small matrices, in the widest registers that the processor has. Sums keep their order
// and nothing is fused, so every width gives the same bits.
#pragma once

#include <cstddef>
#include <cstring>

namespace ct::automatic {

// Calls `work`, compiled with all that it calls in this source file for AVX2 where that exists.
// Not by target_clones, whose resolvers crash under the thread sanitizer.
#if defined(__x86_64__)
template <typename Work>
[[gnu::target("avx2"), gnu::flatten]] void run_avx2(const Work& work) {
  work();
}

template <typename Work>
void run_wide(const Work& work) {
  __builtin_cpu_supports("avx2") ? run_avx2(work) : work();
}
#else
template <typename Work>
void run_wide(const Work& work) {
  work();
}
#endif

// out (Rows × Columns) = left (Rows × Inner) · right (Inner × Columns), all row-major. With
// `Transposed`, left is stored as Inner × Rows.
template <std::size_t Rows, std::size_t Inner, std::size_t Columns, bool Transposed = false>
void multiply(const float* left, const float* right, float* out) {
  constexpr std::size_t kLanes = 8;
  using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;
  constexpr std::size_t kAcross = Columns / kLanes;
  // About eight sums in flight hide the adder's latency, and still fit in the registers.
  constexpr std::size_t kDown = Rows % 4 != 0 ? 1 : kAcross <= 2 ? 4 : kAcross <= 4 ? 2 : 1;
  static_assert(Columns % kLanes == 0);

  for (std::size_t row = 0; row < Rows; row += kDown) {
    Lanes sums[kDown * kAcross] = {};
    for (std::size_t k = 0; k < Inner; ++k) {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kDown * kAcross; ++i) {
        const std::size_t r = row + i / kAcross;
        Lanes part;
        std::memcpy(&part, right + k * Columns + i % kAcross * kLanes, sizeof part);
        sums[i] += part * left[Transposed ? k * Rows + r : r * Inner + k];
      }
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kDown * kAcross; ++i) {
      const Lanes sum = sums[i];
      std::memcpy(out + row * Columns + i * kLanes, &sum, sizeof sum);
    }
  }
}

template <std::size_t Rows, std::size_t Columns>
void transpose(const float* in, float* out) {
  for (std::size_t column = 0; column < Columns; ++column) {
    for (std::size_t row = 0; row < Rows; ++row) {
      out[column * Rows + row] = in[row * Columns + column];
    }
  }
}

}  // namespace ct::automatic
