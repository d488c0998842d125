#pragma once

#include <array>
#include <cstdint>

#include "core/result.hpp"

namespace ct::bench {

inline constexpr std::array kComparedKernels{"sgemm", "binomial", "fdtd", "spmv"};

struct VariantSettings {
  std::uint32_t rounds = 5;
  std::uint32_t jobs = 400;
  std::uint32_t megabytes = 256;
  std::uint32_t opencl = 0;
};

Result<void> choose_in_simulation(const VariantSettings& settings);
Result<void> choose_live(const VariantSettings& settings);
Result<void> compare_with_peaks(const VariantSettings& settings);

}  // namespace ct::bench
