#include "truth/trend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "truth/mix_index.hpp"

namespace ct::truth {
namespace {

constexpr int kGradientSteps = 30;
constexpr double kRootsRidge = 1;
constexpr double kCountsRidge = 0.01;

constexpr int kRounds = 40;
constexpr double kHuberWidth = 0.3;  // in log time; beyond it a row counts for less

// What a kernel is taken for until rows say otherwise, and how many rows' worth that belief is.
constexpr double kUsualSensitivity = 0.7;
constexpr double kUsualPressure = 0.25;
constexpr double kBelief = 0.02;
constexpr double kBeliefInNoOwnTerm = 0.3;

double inner(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The slope of the values against the number of busy slots.
double slope_per_slot(std::span<const Sample> samples) {
  double mean = 0;
  for (const Sample& sample : samples) mean += slots_of(sample.mix);
  mean /= static_cast<double>(samples.size());
  double covariance = 0;
  double variance = kCountsRidge;
  for (const Sample& sample : samples) {
    const double offset = slots_of(sample.mix) - mean;
    covariance += offset * sample.value;
    variance += offset * offset;
  }
  return covariance / variance;
}

}  // namespace

double LinearTrend::input(Share share) const {
  return inputs_ == Inputs::roots ? std::sqrt(share.slots) : share.slots;
}

double LinearTrend::dot(std::span<const double> slopes, std::span<const Share> mix) const {
  double sum = 0;
  for (const Share share : mix) sum += slopes[share.kernel] * input(share);
  return sum;
}

double LinearTrend::operator()(std::span<const Share> mix) const {
  return intercept_ + dot(slopes_, mix);
}

// By conjugate gradients, whose cost follows the sparse mixes rather than the number of kernels.
LinearTrend::LinearTrend(std::span<const Sample> samples, std::size_t kernels, Inputs inputs)
    : inputs_(inputs), slopes_(kernels, inputs == Inputs::counts ? slope_per_slot(samples) : 0) {
  const double ridge = inputs == Inputs::roots ? kRootsRidge : kCountsRidge;
  std::vector<double> rows(samples.size());
  const auto fill_rows = [&](const auto& value_of) {
    std::ranges::transform(samples, rows.begin(), value_of);
    return std::accumulate(rows.begin(), rows.end(), 0.0) / static_cast<double>(rows.size());
  };
  const auto correlate = [&](const auto& value_of) {
    const double mean = fill_rows(value_of);
    std::vector<double> sums(kernels);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const Share share : samples[i].mix)
        sums[share.kernel] += input(share) * (rows[i] - mean);
    }
    return sums;
  };
  const auto unexplained = [&](const Sample& row) { return row.value - dot(slopes_, row.mix); };

  std::vector<double> residual = correlate(unexplained);
  std::vector<double> direction = residual;
  double norm = inner(residual, residual);
  const double small = norm * 1e-12;
  for (int i = 0; i < kGradientSteps && norm > small; ++i) {
    std::vector<double> bent =
        correlate([&](const Sample& row) { return dot(direction, row.mix); });
    for (std::size_t k = 0; k < kernels; ++k) bent[k] += ridge * direction[k];
    const double step = norm / inner(direction, bent);
    for (std::size_t k = 0; k < kernels; ++k) {
      slopes_[k] += step * direction[k];
      residual[k] -= step * bent[k];
    }
    const double next = inner(residual, residual);
    for (std::size_t k = 0; k < kernels; ++k)
      direction[k] = residual[k] + next / norm * direction[k];
    norm = next;
  }
  intercept_ = fill_rows(unexplained);
}

PressureTrend::PressureTrend(std::span<const Sample> samples, std::size_t kernels)
    : kernels_(kernels, {.pressure = kUsualPressure}) {
  std::vector<double> weights(samples.size(), 1);
  std::vector<double> crowdings(samples.size());
  for (int round = 0;; ++round) {
    std::ranges::transform(samples, crowdings.begin(),
                           [&](const Sample& sample) { return crowding(sample.mix, sample.own); });
    fit_responses(samples, weights, crowdings);
    if (round == kRounds) return;
    step_pressures(samples, weights, crowdings);
  }
}

double PressureTrend::crowding(std::span<const Share> mix, Share own) const {
  double pressure = 1 - kernels_[own.kernel].pressure;
  for (const Share share : mix) pressure += kernels_[share.kernel].pressure * share.slots;
  return std::log(pressure);
}

double PressureTrend::log_ms(Share own, double crowding) const {
  const Kernel& kernel = kernels_[own.kernel];
  return kernel.base + kernel.sensitivity * crowding + kernel.own * std::log(own.slots);
}

// With the pressures fixed, each kernel is a regression of y on crowding, c, and log own slots, o.
void PressureTrend::fit_responses(std::span<const Sample> samples, std::span<const double> weights,
                                  std::span<const double> crowdings) {
  struct Sums {
    double n, c, o, y, cc, co, oo, cy, oy;
  };
  std::vector<Sums> all(kernels_.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double w = weights[i];
    const double c = crowdings[i];
    const double o = std::log(samples[i].own.slots);
    const double y = samples[i].value;
    Sums& s = all[samples[i].own.kernel];
    s = {s.n + w,          s.c + w * c,      s.o + w * o,      s.y + w * y,     s.cc + w * c * c,
         s.co + w * c * o, s.oo + w * o * o, s.cy + w * c * y, s.oy + w * o * y};
  }
  for (std::size_t k = 0; k < all.size(); ++k) {
    const Sums& s = all[k];
    if (s.n == 0) continue;
    const double cc = s.cc - s.c * s.c / s.n + kBelief;
    const double co = s.co - s.c * s.o / s.n;
    const double oo = s.oo - s.o * s.o / s.n + kBeliefInNoOwnTerm;
    const double cy = s.cy - s.c * s.y / s.n + kBelief * kUsualSensitivity;
    const double oy = s.oy - s.o * s.y / s.n;
    Kernel& kernel = kernels_[k];
    kernel.sensitivity = std::max(0.0, (cy * oo - oy * co) / (cc * oo - co * co));
    kernel.own = (oy - co * kernel.sensitivity) / oo;
    kernel.base = (s.y - kernel.sensitivity * s.c - kernel.own * s.o) / s.n;
  }
}

// One Gauss-Newton step on all log pressures, with a diagonal that never understates the curvature.
void PressureTrend::step_pressures(std::span<const Sample> samples, std::span<double> weights,
                                   std::span<const double> crowdings) {
  std::vector<double> pulls(kernels_.size());
  std::vector<double> curvatures(kernels_.size(), kBelief);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    const double error = sample.value - log_ms(sample.own, crowdings[i]);
    weights[i] = kHuberWidth / std::max(kHuberWidth, std::abs(error));
    const double sensitivity = kernels_[sample.own.kernel].sensitivity;
    const double freedom = std::exp(-crowdings[i]);
    for (const Share share : sample.mix) {
      const double others = share.slots - (share.kernel == sample.own.kernel ? 1 : 0);
      const double slope = sensitivity * freedom * kernels_[share.kernel].pressure * others;
      pulls[share.kernel] += weights[i] * slope * error;
      curvatures[share.kernel] += weights[i] * slope * sensitivity * (1 - freedom);
    }
  }
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    double& pressure = kernels_[k].pressure;
    const double pull = pulls[k] + kBelief * std::log(kUsualPressure / pressure);
    pressure *= std::exp(std::clamp(pull / curvatures[k], -0.5, 0.5));
  }
}

}  // namespace ct::truth
