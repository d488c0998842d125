#include "learn/automatic/linear_filter.hpp"

#include <array>

namespace ct::automatic {
namespace {

constexpr float kWander = 2e-6F;  // of a prior variance, at each observation

}  // namespace

LinearFilter::LinearFilter(std::span<const float> prior_sigmas)
    : covariance_(prior_sigmas.size() * prior_sigmas.size()) {
  for (const double sigma : prior_sigmas) {
    covariance_[prior_.size() * (prior_sigmas.size() + 1)] = sigma * sigma;
    prior_.push_back(sigma * sigma);
  }
}

float LinearFilter::update(std::span<const float> features, float residual, float variance,
                           std::span<float> weights) {
  const std::size_t size = prior_.size();
  std::array<double, kMaxWeights> lever{};
  for (std::size_t i = 0; i < size; ++i) {
    double& own = covariance_[i * (size + 1)];
    if (own < prior_[i]) own += kWander * prior_[i];
    for (std::size_t j = 0; j < size; ++j) lever[j] += covariance_[i * size + j] * features[i];
  }
  double total = variance;
  for (std::size_t i = 0; i < size; ++i) total += lever[i] * features[i];
  const double precision = 1 / total;
  for (std::size_t i = 0; i < size; ++i) {
    weights[i] += static_cast<float>(lever[i] * precision * residual);
    // The product comes first, which keeps the matrix symmetric to the last bit.
    for (std::size_t j = 0; j < size; ++j) {
      covariance_[i * size + j] -= lever[i] * lever[j] * precision;
    }
  }
  return static_cast<float>(residual * variance * precision);
}

}  // namespace ct::automatic
