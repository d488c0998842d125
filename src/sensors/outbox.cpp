#include "sensors/outbox.hpp"

#include <sys/eventfd.h>

#include <algorithm>

namespace ct::sensors {
namespace {

constexpr const char* kHangs = "the sensor does not answer";

void lengthen(Step& step, const Step& next) {
  const double share = to_seconds(next.end - next.begin) / to_seconds(next.end - step.begin);
  step.end = next.end;
  if (!step.joules) return;
  if (!next.joules) {
    step = {.meter = step.meter, .begin = step.begin, .end = step.end, .gap = next.gap};
    return;
  }
  *step.joules += *next.joules;
  for (std::size_t i = 0; i < step.rail_watts.size(); ++i) {
    step.rail_watts[i] += share * (next.rail_watts[i] - step.rail_watts[i]);
  }
}

}  // namespace

void Outbox::add_meter(Nanos now) {
  const std::lock_guard lock(mutex_);
  meters_.push_back({.end = now});
}

void Outbox::post(Step step, std::optional<CpuLoad> load) {
  const std::lock_guard lock(mutex_);
  Progress& progress = meters_[step.meter];
  progress.silent_rounds = 0;
  if (progress.has_steps && step.begin != progress.end) {
    if (step.end <= progress.end) return;
    step = {.meter = step.meter, .begin = progress.end, .end = step.end, .gap = kHangs};
  } else if (load && pending_.loads.size() < kMostPending) {
    pending_.loads.push_back(*load);
  }
  append(std::move(step));
}

void Outbox::append(Step step) {
  meters_[step.meter].end = step.end;
  meters_[step.meter].has_steps = true;
  std::vector<Step>& steps = pending_.steps;
  if (steps.size() >= kMostPending) {
    const auto last = std::find_if(steps.rbegin(), steps.rend(),
                                   [&](const Step& other) { return other.meter == step.meter; });
    if (last != steps.rend()) return lengthen(*last, step);
  }
  steps.push_back(std::move(step));
  ring();
}

void Outbox::post(const CpuLoad& load) {
  const std::lock_guard lock(mutex_);
  if (pending_.loads.size() >= kMostPending) return;
  pending_.loads.push_back(load);
  ring();
}

void Outbox::post(Temperature temperature) {
  // Inputs with nothing attached read as -128, 127, 255 and the like.
  const double celsius = temperature.celsius;
  if (!(celsius > -60 && celsius < 200) || celsius == 127) return;
  const std::lock_guard lock(mutex_);
  if (pending_.temperatures.size() >= kMostPending) return;
  pending_.temperatures.push_back(std::move(temperature));
  ring();
}

void Outbox::warn(std::string warning) {
  const std::lock_guard lock(mutex_);
  if (warned_.size() >= kMostPending || !warned_.insert(warning).second) return;
  pending_.warnings.push_back(std::move(warning));
  ring();
}

void Outbox::patrol(Nanos now) {
  const std::lock_guard lock(mutex_);
  for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
    Progress& progress = meters_[meter];
    if (++progress.silent_rounds <= kSilentRounds || now <= progress.end) continue;
    append({.meter = meter, .begin = progress.end, .end = now, .gap = kHangs});
  }
}

Readings Outbox::take() {
  const std::lock_guard lock(mutex_);
  eventfd_t ignored = 0;
  ::eventfd_read(ready_.get(), &ignored);
  return std::exchange(pending_, {});
}

void Outbox::ring() const { ::eventfd_write(ready_.get(), 1); }

}  // namespace ct::sensors
