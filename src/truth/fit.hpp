// Times and power for the mixes that a table lacks. It shares no code with the scheduler's models.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "truth/process.hpp"
#include "truth/table.hpp"
#include "truth/trend.hpp"

namespace ct::truth {

class Fit {
 public:
  // Learns from these mixes of the table, or from as many of the first as its budget allows.
  Fit(const Table& table, std::span<const std::uint32_t> mixes);

  bool knows(std::uint32_t kernel) const { return kernels_[kernel].most_slots > 0; }
  bool knows_power() const { return most_watts_ > 0; }

  // Never faster per slot than the kernel was measured, nor much faster on all its slots together.
  double group_ms(std::span<const Share> mix, Share own) const;

  // Within the measured range.
  double watts(std::span<const Share> mix) const;

  // Where the trend of the power leads with no slot busy.
  double watts_of_nothing() const { return power_trend_({}); }

 private:
  struct Kernel {
    Process process;
    double least_ms = 0;
    double most_ms = 0;
    double best_rate = 0;  // groups per ms on all its slots
    std::uint32_t most_slots = 0;
  };

  void fit_kernel(std::vector<Sample> samples, std::size_t points);
  void fit_power(std::vector<Sample> samples);
  double power_level(std::span<const Share> mix) const;

  PressureTrend time_trend_;
  std::vector<Kernel> kernels_;
  LinearTrend power_trend_;
  Process power_;
  double least_watts_ = 0;
  double most_watts_ = 0;
};

// Kernels alone come first, since they anchor a fit; the rest are shuffled.
std::vector<std::uint32_t> learning_order(const Table& table);

// Mean absolute errors, relative to what was measured. Empty if nothing could be held out.
struct FitErrors {
  std::optional<double> time;
  std::optional<double> power;
  std::size_t mixes = 0;
};

inline constexpr std::size_t kFolds = 5;

// Fits anew without each of the first `folds` fifths of the mixes, and asks for those.
FitErrors cross_validate(const Table& table, std::size_t folds);

}  // namespace ct::truth
