// A Kalman filter over the weights of a linear term, which are taken to wander slowly.
#pragma once

#include <span>
#include <vector>

namespace ct::automatic {

class LinearFilter {
 public:
  static constexpr std::size_t kMaxWeights = 48;

  LinearFilter() = default;
  explicit LinearFilter(std::span<const float> prior_sigmas);

  bool empty() const { return prior_.empty(); }

  // Moves `weights` for one observation that they missed by `residual`. Returns what is left of it.
  float update(std::span<const float> features, float residual, float variance,
               std::span<float> weights);

 private:
  std::vector<double> prior_;
  std::vector<double> covariance_;
};

}  // namespace ct::automatic
