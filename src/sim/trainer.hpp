// Learns a simulated device by the daemon's own path: the sieve, the learner and their batches.
#pragma once

#include <optional>
#include <vector>

#include "engine/events.hpp"
#include "knowledge/learner.hpp"
#include "sched/policy.hpp"
#include "sim/mix_cache.hpp"

namespace ct::sim {

class Trainer {
 public:
  Trainer(const truth::Platform& platform, const knowledge::LearnerSettings& settings);

  // Adds the reading of a sensor that is quick enough to tell any two mixes apart.
  void observe(Nanos now, Observation observation);

  // Learns what is due. Gives a model once it is ready.
  std::optional<event::ModelUpdated> step(Nanos now);
  Nanos next_event() const;

 private:
  Nanos batch_due() const;

  const truth::Platform& platform_;
  bool has_sensor_;
  MixCache truth_;
  Rng rng_;
  knowledge::Sieve sieve_;
  knowledge::Learner learner_;
  std::vector<knowledge::Report> batch_;
  bool has_new_work_ = false;
  Nanos last_batch_{};
  Nanos model_ready_ = kNever;
  std::uint64_t version_ = 0;
  std::vector<truth::Share> mix_;  // a member only to keep its memory
};

}  // namespace ct::sim
