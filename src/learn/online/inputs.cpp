#include "learn/online/inputs.hpp"

#include <algorithm>
#include <cmath>

namespace ct::online {
namespace {

// Keeps the squares of inputs, and their products with targets, far from overflow.
constexpr double kMostInput = 1e30;

double input_or(double value, double fallback) {
  return std::isfinite(value) ? std::clamp(value, -kMostInput, kMostInput) : fallback;
}

double size_or(double size, double fallback) {
  return size > 0 ? input_or(size, fallback) : fallback;
}

}  // namespace

Encoder::Encoder(std::size_t contexts) : context_(std::min(contexts, kMaxContexts)) {}

void Encoder::admit(const Observation& row) {
  Work& work = admit(row.work);
  work.timed = work.timed || is_usable(row.group_ms);
  work.group_size = size_or(row.group_size, work.group_size);
  // A larger mix would push out the row's own work.
  for (const MixEntry& entry : std::span(row.mix).first(std::min(row.mix.size(), kMaxWorks - 1))) {
    admit(entry.work);
  }
  for (std::size_t i = 0; i < std::min(context_.size(), row.context.size()); ++i) {
    context_[i] = input_or(row.context[i], context_[i]);
  }
}

Encoder::Work& Encoder::admit(WorkKey key) {
  auto work = std::ranges::lower_bound(works_, key, {}, &Work::key);
  if (work == works_.end() || work->key != key) {
    auto number = static_cast<WorkNumber>(works_.size());
    if (works_.size() == kMaxWorks) {
      const auto stalest = std::ranges::min_element(works_, {}, &Work::last_seen);
      number = stalest->number;
      works_.erase(stalest);
    }
    work = works_.insert(std::ranges::lower_bound(works_, key, {}, &Work::key), {key, number});
  }
  work->last_seen = ++sightings_;
  return *work;
}

const Encoder::Work* Encoder::find(WorkKey key) const {
  const auto work = std::ranges::lower_bound(works_, key, {}, &Work::key);
  return work != works_.end() && work->key == key ? &*work : nullptr;
}

Inputs Encoder::encode(const Observation& row) const {
  return encode(row.work, row.mix, row.group_size, row.context);
}

Inputs Encoder::encode(WorkKey work, std::span<const MixEntry> mix) const {
  return encode(work, mix, 0, {});
}

Inputs Encoder::encode(WorkKey key, std::span<const MixEntry> mix, double group_size,
                       std::span<const double> context) const {
  Inputs inputs;
  inputs.terms.reserve(1 + context_.size() + mix.size());
  const auto add = [&](std::size_t feature, double value) {
    if (value != 0) inputs.terms.push_back({static_cast<Feature>(feature), value});
  };

  const Work* work = find(key);
  if (work != nullptr) inputs.work = work->number;
  add(kGroupSize, size_or(group_size, work != nullptr ? work->group_size : 0));
  for (std::size_t i = 0; i < context_.size(); ++i) {
    add(1 + i, i < context.size() ? input_or(context[i], context_[i]) : context_[i]);
  }
  for (const MixEntry& entry : mix) {
    if (const Work* known = find(entry.work)) add(1 + context_.size() + known->number, entry.slots);
  }
  return inputs;
}

}  // namespace ct::online
