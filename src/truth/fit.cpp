#include "truth/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/statistics.hpp"

namespace ct::truth {
namespace {

// These bound the cost of a fit, whatever the size of the table.
constexpr double kCubedPoints = 7e8;  // over all kernels
constexpr std::size_t kTrendSamples = 20'000;
constexpr std::size_t kMostHeldOut = 1000;

// A row is wild if it misses the trend by more than both of these.
constexpr double kWildTrendFactor = 4;
constexpr double kWildMedians = 8;

// The best number of replicas may lie between those that were measured.
constexpr double kRateHeadroom = 1.15;

struct Mean {
  double sum = 0;
  double count = 0;

  void add_error(double predicted, double measured) {
    sum += std::abs(predicted / measured - 1);
    ++count;
  }
  std::optional<double> value() const {
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  }
};

}  // namespace

Fit::Fit(const Table& table, std::span<const std::uint32_t> mixes)
    : kernels_(table.kernels.size()) {
  std::vector<std::vector<Sample>> by_kernel(kernels_.size());
  std::vector<Sample> for_trend;
  std::vector<Sample> powers;
  for (const std::uint32_t id : mixes) {
    const std::span<const Share> mix = table.mixes[id];
    if (table.watts[id] > 0) powers.push_back({mix, table.watts[id]});
    for (std::size_t i = 0; i < mix.size(); ++i) {
      const double group_ms = table.group_ms[table.mixes.first_share(id) + i];
      if (group_ms == 0) continue;
      std::vector<Sample>& samples = by_kernel[mix[i].kernel];
      samples.push_back({mix, std::log(group_ms), mix[i]});
      if (samples.size() <= kTrendSamples / table.timed.size()) for_trend.push_back(samples.back());
    }
  }
  time_trend_ = PressureTrend(for_trend, kernels_.size());
  const auto points =
      static_cast<std::size_t>(std::cbrt(kCubedPoints / static_cast<double>(table.timed.size())));
  for (std::vector<Sample>& samples : by_kernel) {
    if (!samples.empty()) fit_kernel(std::move(samples), std::min(points, kMaxProcessPoints));
  }
  if (!powers.empty()) fit_power(std::move(powers));
}

void Fit::fit_kernel(std::vector<Sample> samples, std::size_t points) {
  const auto miss = [&](const Sample& sample) {
    const double crowding = time_trend_.crowding(sample.mix, sample.own);
    return std::abs(sample.value - time_trend_.log_ms(sample.own, crowding));
  };
  std::vector<double> misses(samples.size());
  std::ranges::transform(samples, misses.begin(), miss);
  const double wild = std::max(std::log(kWildTrendFactor), kWildMedians * median(misses));
  std::erase_if(samples, [&](const Sample& sample) { return miss(sample) > wild; });

  Kernel& kernel = kernels_[samples[0].own.kernel];
  kernel.least_ms = std::exp(samples[0].value);
  for (const Sample& sample : samples) {
    const double group_ms = std::exp(sample.value);
    kernel.least_ms = std::min(kernel.least_ms, group_ms);
    kernel.most_ms = std::max(kernel.most_ms, group_ms);
    kernel.best_rate = std::max(kernel.best_rate, sample.own.slots / group_ms);
    kernel.most_slots = std::max(kernel.most_slots, sample.own.slots);
  }

  samples.resize(std::min(samples.size(), points));
  std::vector<double> levels;
  std::vector<double> residuals;
  for (const Sample& sample : samples) {
    levels.push_back(time_trend_.crowding(sample.mix, sample.own));
    residuals.push_back(sample.value - time_trend_.log_ms(sample.own, levels.back()));
  }
  kernel.process = Process(samples, levels, residuals, kernels_.size());
}

void Fit::fit_power(std::vector<Sample> samples) {
  const auto [least, most] = std::ranges::minmax(samples, {}, &Sample::value);
  least_watts_ = least.value;
  most_watts_ = most.value;
  samples.resize(std::min(samples.size(), kTrendSamples));
  power_trend_ = LinearTrend(samples, kernels_.size(), LinearTrend::Inputs::counts);
  samples.resize(std::min(samples.size(), kMaxProcessPoints));
  std::vector<double> levels;
  std::vector<double> residuals;
  for (Sample& sample : samples) {
    sample.value = std::log(sample.value);
    levels.push_back(power_level(sample.mix));
    residuals.push_back(sample.value - levels.back());
  }
  power_ = Process(samples, levels, residuals, kernels_.size());
}

double Fit::group_ms(std::span<const Share> mix, Share own) const {
  const Kernel& kernel = kernels_[own.kernel];
  const double crowding = time_trend_.crowding(mix, own);
  const double fitted = std::exp(time_trend_.log_ms(own, crowding) + kernel.process(mix, crowding));
  const double slowest = kernel.most_ms * slots_of(mix);
  const double at_best_rate =
      std::min(own.slots, kernel.most_slots) / (kRateHeadroom * kernel.best_rate);
  return std::max({std::min(fitted, slowest), kernel.least_ms, at_best_rate});
}

double Fit::power_level(std::span<const Share> mix) const {
  return std::log(std::max(power_trend_(mix), least_watts_));
}

double Fit::watts(std::span<const Share> mix) const {
  const double level = power_level(mix);
  return std::clamp(std::exp(level + power_(mix, level)), least_watts_, most_watts_);
}

std::vector<std::uint32_t> learning_order(const Table& table) {
  constexpr std::uint32_t kMostAnchorSlots = 16;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> ranked;
  for (std::uint32_t id = 0; id < table.mixes.size(); ++id) {
    const std::span<const Share> mix = table.mixes[id];
    const bool is_anchor = mix.size() == 1 && mix[0].slots <= kMostAnchorSlots;
    ranked.emplace_back(hash_of(mix) >> 1U | (is_anchor ? 0 : 1ULL << 63U), id);
  }
  std::ranges::sort(ranked);
  std::vector<std::uint32_t> order(ranked.size());
  std::ranges::transform(ranked, order.begin(), [](const auto& entry) { return entry.second; });
  return order;
}

FitErrors cross_validate(const Table& table, std::size_t folds) {
  const std::vector<std::uint32_t> order = learning_order(table);
  Mean time;
  Mean power;
  std::size_t asked = 0;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    std::vector<std::uint32_t> kept;
    std::vector<std::uint32_t> held_out;
    for (std::size_t i = 0; i < order.size(); ++i) {
      (i % kFolds == fold ? held_out : kept).push_back(order[i]);
    }
    if (kept.empty() || held_out.empty()) continue;
    const Fit fit(table, kept);
    for (std::size_t at = 0; at < held_out.size(); at += 1 + held_out.size() / kMostHeldOut) {
      const std::uint32_t id = held_out[at];
      const std::span<const Share> mix = table.mixes[id];
      ++asked;
      if (table.watts[id] > 0 && fit.knows_power())
        power.add_error(fit.watts(mix), table.watts[id]);
      for (std::size_t i = 0; i < mix.size(); ++i) {
        const double measured = table.group_ms[table.mixes.first_share(id) + i];
        if (measured == 0 || !fit.knows(mix[i].kernel)) continue;
        time.add_error(fit.group_ms(mix, mix[i]), measured);
      }
    }
  }
  return {time.value(), power.value(), asked};
}

}  // namespace ct::truth
