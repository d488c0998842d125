#include "truth/process.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace ct::truth {
namespace {

using Column = Eigen::Map<const Eigen::ArrayXf>;

// On the stack, and always aligned alike, so that sums round alike.
using Scratch = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, kMaxProcessPoints>;

constexpr std::array kDecays = {0.25F, 0.7F};
constexpr std::array kNuggets = {1e-3, 1e-2, 0.1, 1.0, 10.0};  // noise over signal, in variance
constexpr double kLeastStretch = 0.2;                          // against a mean of 1
constexpr double kLevelStretch = 1;                            // per standard deviation

Column column(const std::vector<float>& values) { return {values.data(), std::ssize(values)}; }

// From squared distances to covariances.
void apply_matern(Scratch& values, float decay) {
  values = (values.max(1e-12F).sqrt() * decay).min(30.F);
  values = (1 + values) * (-values).exp();
}

// A kernel matters as much as a linear regression says, which is far cheaper than a search.
std::vector<float> stretches_for(std::span<const Sample> samples, std::size_t kernels) {
  const LinearTrend linear(samples, kernels, LinearTrend::Inputs::roots);
  double total = 1e-9;
  double present = 1e-9;
  for (const double slope : linear.slopes()) {
    total += std::abs(slope);
    present += slope == 0 ? 0 : 1;
  }
  std::vector<float> stretches;
  for (const double slope : linear.slopes()) {
    const double relevance = std::abs(slope) * present / total;
    stretches.push_back(static_cast<float>((relevance + kLeastStretch) / 1.6));
  }
  return stretches;
}

}  // namespace

Process::Process(std::span<const Sample> samples, std::span<const double> levels,
                 std::span<const double> residuals, std::size_t kernels)
    : stretches_(stretches_for(samples, kernels)),
      inputs_(kernels * samples.size()),
      norms_(samples.size()) {
  const Eigen::Index count = std::ssize(samples);
  const Eigen::Map<const Eigen::ArrayXd> level(levels.data(), count);
  level_mean_ = static_cast<float>(level.mean());
  const double deviation = std::sqrt((level - level.mean()).square().mean());
  level_stretch_ = static_cast<float>(kLevelStretch / std::max(deviation, 0.02));
  for (Eigen::Index i = 0; i < count; ++i) {
    levels_.push_back((static_cast<float>(levels[i]) - level_mean_) * level_stretch_);
    for (const Share share : samples[i].mix) {
      const float input = stretches_[share.kernel] * std::sqrt(static_cast<float>(share.slots));
      inputs_[share.kernel * count + i] = input;
      norms_[i] += input * input;
    }
  }

  // Chooses by marginal likelihood, with the signal's variance at its best for each choice.
  const Eigen::VectorXd targets = Eigen::Map<const Eigen::VectorXd>(residuals.data(), count);
  Eigen::MatrixXd covariance(count, count);
  Eigen::LLT<Eigen::MatrixXd> factors(count);
  Scratch scratch(count);
  double least = std::numeric_limits<double>::infinity();
  weights_.resize(samples.size());
  for (const float decay : kDecays) {
    for (Eigen::Index i = 0; i < count; ++i) {
      square_distances(samples[i].mix, levels[i], scratch.data());
      apply_matern(scratch, decay);
      covariance.col(i) = scratch.cast<double>();
    }
    double previous = std::numeric_limits<double>::infinity();
    for (const double nugget : kNuggets) {
      covariance.diagonal().setConstant(1 + nugget);
      if (factors.compute(covariance).info() != Eigen::Success) continue;
      const Eigen::VectorXd weights = factors.solve(targets);
      const double cost = static_cast<double>(count) / 2 * std::log(targets.dot(weights) + 1e-12) +
                          factors.matrixLLT().diagonal().array().log().sum();
      if (cost > previous) break;
      previous = cost;
      if (cost >= least) continue;
      least = cost;
      decay_ = decay;
      Eigen::Map<Eigen::VectorXf>(weights_.data(), count) = weights.cast<float>();
    }
  }
}

void Process::square_distances(std::span<const Share> mix, double level, float* distances) const {
  const Eigen::Index count = std::ssize(norms_);
  Eigen::Map<Eigen::ArrayXf> sums(distances, count);
  const float own_level = (static_cast<float>(level) - level_mean_) * level_stretch_;
  float norm = 0;
  for (const Share share : mix) {
    norm += stretches_[share.kernel] * stretches_[share.kernel] * static_cast<float>(share.slots);
  }
  sums = column(norms_) + norm + (column(levels_) - own_level).square();
  for (const Share share : mix) {
    const float input = stretches_[share.kernel] * std::sqrt(static_cast<float>(share.slots));
    sums -= 2 * input * Column(&inputs_[share.kernel * count], count);
  }
}

double Process::operator()(std::span<const Share> mix, double level) const {
  Scratch scratch(std::ssize(norms_));
  square_distances(mix, level, scratch.data());
  apply_matern(scratch, decay_);
  return (scratch * column(weights_)).sum();
}

}  // namespace ct::truth
