#include "sim/trainer.hpp"

#include <algorithm>
#include <utility>

#include "sim/noise.hpp"
#include "sim/workload.hpp"

namespace ct::sim {
namespace {

// Those of a daemon whose learning is within its budget.
constexpr Nanos kBatchGap = std::chrono::milliseconds(2);
constexpr Nanos kTrainingTime = std::chrono::microseconds(300);

knowledge::Evidence no_evidence(const truth::Platform& platform, bool has_sensor) {
  std::vector<std::string> rails;
  if (has_sensor) rails.emplace_back("watts");
  return {{"simulated", platform.name, platform.slots}, {}, std::move(rails)};
}

}  // namespace

Trainer::Trainer(const truth::Platform& platform, const knowledge::LearnerSettings& settings)
    : platform_(platform),
      has_sensor_(platform.behaviour->watts({}).has_value()),
      truth_(*platform.behaviour),
      rng_(scramble(settings.seed) + 1),
      learner_(settings, no_evidence(platform, has_sensor_)) {}

void Trainer::observe(Nanos now, Observation observation) {
  if (has_sensor_) {
    mix_.clear();
    for (const MixEntry& entry : observation.mix) {
      mix_.push_back({kernel_of(entry.work), entry.slots});
    }
    observation.watts = {truth_.ask(mix_).watts * noise_factor(platform_.overheads.noise, rng_)};
  }
  sieve_.offer(now, std::move(observation));
}

Nanos Trainer::batch_due() const {
  if (batch_.empty()) return kNever;
  return last_batch_ + (has_new_work_ ? kTrainingTime : kBatchGap);
}

std::optional<event::ModelUpdated> Trainer::step(Nanos now) {
  std::optional<event::ModelUpdated> update;
  if (now >= model_ready_) {
    model_ready_ = kNever;
    update = {0, ++version_, learner_.snapshot()};
    sieve_.expect(update->predictor, learner_.frozen());
  }
  for (knowledge::Report& report : sieve_.take(now)) {
    has_new_work_ |= report.novelty == knowledge::Novelty::new_work;
    batch_.push_back(std::move(report));
  }
  if (now < batch_due()) return update;
  last_batch_ = now;
  has_new_work_ = false;
  const auto label_of = [this](WorkKey work) {
    return std::optional(knowledge::WorkLabel{platform_.kernels[kernel_of(work)], family_of(work)});
  };
  const bool learned = learner_.take(std::exchange(batch_, {}),
                                     {.now_us = static_cast<std::uint64_t>(now.count() / 1000),
                                      .label_of = label_of,
                                      .affords = [](knowledge::Novelty) { return true; }});
  if (learned) model_ready_ = now + kTrainingTime;
  return update;
}

Nanos Trainer::next_event() const {
  return std::min({model_ready_, batch_due(), sieve_.due().value_or(kNever)});
}

}  // namespace ct::sim
