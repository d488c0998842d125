// A Gaussian process over mixes, for what a trend leaves unexplained.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "truth/trend.hpp"

namespace ct::truth {

inline constexpr std::size_t kMaxProcessPoints = 512;

// Its covariance is Matérn 3/2 in the square roots of the counts, each stretched by how much that
// kernel matters, and in one more input: the level of the trend.
class Process {
 public:
  Process() = default;

  // Each has an entry for every sample, of which there are 1 to kMaxProcessPoints.
  Process(std::span<const Sample> samples, std::span<const double> levels,
          std::span<const double> residuals, std::size_t kernels);

  double operator()(std::span<const Share> mix, double level) const;

 private:
  void square_distances(std::span<const Share> mix, double level, float* distances) const;

  std::vector<float> stretches_;  // by kernel
  float level_stretch_ = 0;
  float level_mean_ = 0;
  float decay_ = 0;  // per unit of distance

  std::vector<float> inputs_;  // by kernel, then point
  std::vector<float> norms_;   // of each point's inputs, squared
  std::vector<float> levels_;
  std::vector<float> weights_;
};

}  // namespace ct::truth
