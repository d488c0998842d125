// One type of device's model and evidence, and the choice of which reports are worth learning.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/rng.hpp"
#include "knowledge/evidence.hpp"
#include "knowledge/sieve.hpp"
#include "learn/model.hpp"
#include "learn/orchestrator.hpp"

namespace ct::knowledge {

struct LearnerSettings {
  std::function<std::unique_ptr<Model>(const ModelShape&)> make_model;
  Training training = Training::orchestrated;
  std::uint64_t seed = 1;
};

// Used by one thread at a time.
class Learner {
 public:
  // Since the model was last rebuilt. A row is a report, of one observation or of several merged.
  struct Progress {
    std::uint64_t replayed = 0;
    std::uint64_t learned = 0;
    std::uint64_t skipped = 0;                   // as not needed
    std::uint64_t over_budget = 0;               // needed, but not learned
    std::optional<double> recent_error_percent;  // over about 100 rows, before learning them
  };

  // What a batch needs from outside.
  struct Surroundings {
    std::uint64_t now_us = 0;  // since 1970
    std::vector<double> context;
    std::function<std::optional<WorkLabel>(WorkKey)> label_of;
    std::function<bool(Novelty)> affords;  // asked before each piece of learning
  };

  Learner(LearnerSettings settings, Evidence evidence);

  // Starts a new model, and teaches it all of `evidence` in time order. `on_progress` is called
  // every few hundred rows, and may take a snapshot.
  void rebuild(Evidence evidence, const std::function<void()>& on_progress = {});

  // Every report becomes evidence. Returns whether the model learned any.
  bool take(std::vector<Report> batch, const Surroundings& surroundings);

  std::shared_ptr<const Predictor> snapshot() { return model_->snapshot(); }

  // In the latest context. `work` must be in the evidence.
  Estimate estimate(WorkKey work, const Mix& mix) const;

  const Evidence& evidence() const { return evidence_; }
  const Progress& progress() const { return progress_; }
  Training training() const { return settings_.training; }
  Phase phase() const { return orchestrator_.phase(); }

  // It was to train once, and has. It still learns work that it has never seen.
  bool frozen() const { return training() == Training::once && phase() != Phase::train; }

 private:
  bool keep(Report& report, std::uint64_t at_us, const Surroundings& surroundings);
  bool wants(const Report& report, double routine_share);
  bool wants_routine(const Observation& row);
  std::vector<double> score(const Observation& row);

  LearnerSettings settings_;
  Evidence evidence_;
  std::unique_ptr<Model> model_;
  Orchestrator orchestrator_;
  Rng rng_;
  Progress progress_;
  std::uint64_t scored_ = 0;
  std::vector<double> context_;
  std::unordered_map<WorkKey, std::uint32_t> follow_ups_;  // routine rows to learn in any phase
};

}  // namespace ct::knowledge
