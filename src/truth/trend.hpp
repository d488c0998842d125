// The parametric part of the fit, which is all that it has to go by far from any measurement.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "truth/platform.hpp"

namespace ct::truth {

struct Sample {
  std::span<const Share> mix;
  double value = 0;
  Share own;  // whose time it is, if it is one
};

// A ridge regression on the counts of a mix, or on their square roots.
class LinearTrend {
 public:
  enum class Inputs : std::uint8_t { counts, roots };

  LinearTrend() = default;
  LinearTrend(std::span<const Sample> samples, std::size_t kernels, Inputs inputs);

  double operator()(std::span<const Share> mix) const;
  std::span<const double> slopes() const { return slopes_; }

 private:
  double input(Share share) const;
  double dot(std::span<const double> slopes, std::span<const Share> mix) const;

  Inputs inputs_ = Inputs::counts;
  double intercept_ = 0;
  std::vector<double> slopes_;
};

// log time = base + sensitivity × log(1 + the pressure of all other slots) + own × log(own slots).
// A kernel presses on all others alike, so each row teaches something about every kernel in it.
class PressureTrend {
 public:
  PressureTrend() = default;

  // The values are logarithms of times.
  PressureTrend(std::span<const Sample> samples, std::size_t kernels);

  // log(1 + the pressure on one slot of `own`).
  double crowding(std::span<const Share> mix, Share own) const;
  double log_ms(Share own, double crowding) const;

 private:
  struct Kernel {
    double base = 0;
    double sensitivity = 0;
    double own = 0;
    double pressure = 0;
  };

  void fit_responses(std::span<const Sample> samples, std::span<const double> weights,
                     std::span<const double> crowdings);
  void step_pressures(std::span<const Sample> samples, std::span<double> weights,
                      std::span<const double> crowdings);

  std::vector<Kernel> kernels_;
};

}  // namespace ct::truth
