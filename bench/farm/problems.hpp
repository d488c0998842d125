// Inputs for the kernels of examples/farm, alike for the farm and its peer.
#pragma once

#include <array>
#include <numeric>
#include <span>
#include <string_view>

#include "core/rng.hpp"

namespace ct::bench {

inline constexpr const char* kFarmKernels = "libexample_farm_kernels.so";

// Sizes count doubles.
struct Problem {
  std::string_view kernel;
  std::size_t groups;    // that take a core about half a second
  std::size_t constant;  // 0 if the kernel has no such parameter
  std::size_t input;     // of a group
  std::size_t output;
};

inline constexpr std::array kProblems{Problem{"sine", 8192, 0, 4096, 4096},
                                      Problem{"black_scholes", 8192, 1, 4096, 1024},
                                      Problem{"dft", 1024, 1024, 32, 64}};

inline void fill_randomly(std::span<double> values) {
  Rng rng(values.size());
  for (double& value : values) value = 0.1 + 2 * rng.uniform();
}

inline double checksum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace ct::bench
