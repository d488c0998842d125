// Robust Bayesian linear regression of one work's log time on its mixes.
#pragma once

#include <array>

#include "learn/automatic/fit.hpp"
#include "learn/automatic/history.hpp"

namespace ct {

using Weights = std::array<double, kFeatures>;

constexpr double prior_variance(std::size_t feature) {
  const double sigma =
      feature < kCommonFeatures ? kCommonPriorSigma[feature] : kNeighbourPriorSigma;
  return sigma * sigma;
}

// `prior` holds the weights to expect without evidence; its base is ignored. `history` is not
// empty.
Fit regress(const History& history, const FeatureMap& map, Weights prior);

}  // namespace ct
