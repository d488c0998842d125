#include "learn/offline/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/statistics.hpp"

namespace ct::offline {
namespace {

constexpr std::uint32_t kAllSlotsColumn = 0;
constexpr std::uint32_t kOwnSlotsColumn = 1;
constexpr std::uint32_t kBaselineColumn = 2;
constexpr std::uint32_t kSizeColumn = 3;
constexpr std::uint32_t kFirstContextColumn = 4;
constexpr std::uint32_t kFirstKernelColumn = kFirstContextColumn + kMaxContexts;

// Trees ignore scale. For the radial kernel these make the mix count most in a distance.
constexpr double kFullDevice = 8;
constexpr double kBaselineWeight = 0.25;
constexpr double kSizeWeight = 0.7;
constexpr double kContextWeight = 0.4;
constexpr double kFarthestContext = 5;  // standard deviations

bool has_context(const Observation& row, std::size_t index) {
  // Squares must stay finite.
  return index < row.context.size() && std::abs(row.context[index]) < 1e100;
}

double slots_in(const Mix& mix) {
  double slots = 0;
  for (const MixEntry& entry : mix) slots += entry.slots;
  return slots;
}

}  // namespace

void collect_samples(std::span<const Observation> together, std::size_t column,
                     std::uint64_t mix_number, std::vector<Sample>& samples) {
  for (const Observation& row : together) {
    if (column > row.watts.size()) continue;
    const double value = column == 0 ? row.group_ms : row.watts[column - 1];
    if (!is_usable(value)) continue;
    samples.push_back({row, value, mix_number});
    if (column > 0) return;
  }
}

Encoder::Encoder(Target target, Samples samples) : target_(target) {
  list_kernels(samples);
  find_medians(samples);
  scale_contexts(samples);
  double distance = 0;
  for (const Sample* sample : samples) {
    distance += std::abs(std::log(sample->value) - baseline(sample->row));
  }
  unit_ = std::max(1e-4, distance / static_cast<double>(samples.size()));
}

void Encoder::list_kernels(Samples samples) {
  for (const Sample* sample : samples) {
    works_[sample->row.work] = {sample->row.family, sample->row.group_size};
  }
  const auto list = [&](WorkKey kernel) {
    const auto column = static_cast<std::uint32_t>(kFirstKernelColumn + 2 * kernels_.size());
    kernels_.try_emplace(kernel, Kernel{.column = column});
  };
  for (const Sample* sample : samples) {
    list(kernel_of(sample->row));
    for (const MixEntry& entry : sample->row.mix) list(kernel_behind(entry, sample->row));
    most_slots_ = std::max(most_slots_, slots_in(sample->row.mix));
  }
}

void Encoder::find_medians(Samples samples) {
  std::vector<double> all;
  std::unordered_map<WorkKey, std::vector<double>> logs;
  std::unordered_map<WorkKey, std::vector<double>> log_sizes;
  for (const Sample* sample : samples) {
    all.push_back(std::log(sample->value));
    if (target_ == Target::power) continue;
    const Observation& row = sample->row;
    logs[kernel_of(row)].push_back(all.back());
    if (row.group_size > 0 && std::isfinite(row.group_size)) {
      log_sizes[kernel_of(row)].push_back(std::log(row.group_size));
    }
  }
  log_median_ = median(all);
  for (const auto& [kernel, values] : logs) kernels_[kernel].log_median = median(values);
  for (const auto& [kernel, values] : log_sizes) kernels_[kernel].log_size_median = median(values);
}

void Encoder::scale_contexts(Samples samples) {
  for (std::size_t index = 0; index < kMaxContexts; ++index) {
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (const Sample* sample : samples) {
      if (!has_context(sample->row, index)) continue;
      const double value = sample->row.context[index];
      const double step = value - mean;
      mean += step / ++count;
      squares += step * (value - mean);
    }
    if (squares <= 0) continue;
    contexts_.resize(index + 1);
    contexts_[index] = {mean, std::sqrt(squares / count)};
  }
}

WorkKey Encoder::kernel_behind(const MixEntry& entry, const Observation& row) const {
  if (entry.work == row.work) return kernel_of(row);
  const auto work = works_.find(entry.work);
  const bool has_kin = work != works_.end() && work->second.family != WorkKey{};
  return has_kin ? work->second.family : entry.work;
}

double Encoder::baseline(const Observation& row) const {
  const auto kernel = kernels_.find(kernel_of(row));
  return kernel == kernels_.end() ? log_median_ : kernel->second.log_median.value_or(log_median_);
}

Features Encoder::features(const Observation& row) const {
  Features features;
  const auto put = [&](std::size_t column, double value) {
    if (value == 0) return;
    features.push_back({static_cast<std::uint32_t>(column), static_cast<float>(value)});
  };
  // The first replica changes more than the eighth.
  const auto put_slots = [&](std::size_t column, double slots) {
    put(column, std::sqrt(slots * kFullDevice / most_slots_));
  };

  put_slots(kAllSlotsColumn, slots_in(row.mix));
  const double context_weight = kContextWeight / std::sqrt(contexts_.size());
  for (std::size_t index = 0; index < contexts_.size(); ++index) {
    const Scale& scale = contexts_[index];
    if (scale.deviation == 0 || !has_context(row, index)) continue;
    const double score = (row.context[index] - scale.mean) / scale.deviation;
    put(kFirstContextColumn + index,
        context_weight * std::clamp(score, -kFarthestContext, kFarthestContext));
  }

  std::map<std::uint32_t, double> slots_by_column;
  double own_slots = 0;
  for (const MixEntry& entry : row.mix) {
    if (entry.work == row.work) own_slots += entry.slots;
    const auto kernel = kernels_.find(kernel_behind(entry, row));
    if (kernel != kernels_.end()) slots_by_column[kernel->second.column] += entry.slots;
  }
  for (const auto& [column, slots] : slots_by_column) put_slots(column, slots);

  if (target_ == Target::time) {
    put_slots(kOwnSlotsColumn, own_slots);
    // Lets one split part the short kernels from the long.
    put(kBaselineColumn, kBaselineWeight * (baseline(row) - log_median_));
    if (const auto own = kernels_.find(kernel_of(row)); own != kernels_.end()) {
      put(own->second.column + 1, 1);
      if (own->second.log_size_median && row.group_size > 0 && std::isfinite(row.group_size)) {
        put(kSizeColumn, kSizeWeight * (std::log(row.group_size) - *own->second.log_size_median));
      }
    }
  }
  std::ranges::sort(features, {}, &Feature::column);
  return features;
}

double Encoder::encode(const Sample& sample) const {
  return (std::log(sample.value) - baseline(sample.row)) / unit_;
}

double Encoder::decode(const Observation& row, double answer) const {
  return std::clamp(baseline(row) + answer * unit_, std::log(kLeastMeasurement),
                    std::log(kMostMeasurement));
}

bool Encoder::has_timed(const Observation& row) const {
  const auto kernel = kernels_.find(kernel_of(row));
  return kernel != kernels_.end() && kernel->second.log_median;
}

std::optional<Observation> Encoder::describe(WorkKey work) const {
  const auto found = works_.find(work);
  if (found == works_.end()) return {};
  return Observation{
      .work = work, .family = found->second.family, .group_size = found->second.group_size};
}

}  // namespace ct::offline
