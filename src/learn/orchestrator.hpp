// Decides when a device's models train, rest and are tested, all in step (Encinas 2025,
// algorithm 3-1). docs/thesis-models.md lists the parameters.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct {

enum class Phase : std::uint8_t { train, idle, test };

enum class Training : std::uint8_t {
  always,
  once,  // until the first time that the orchestrator would rest
  orchestrated
};

std::string_view name_of(Phase phase);
std::string_view name_of(Training training);
Result<Training> parse_training(std::string_view name);

// What one model, of time or of a rail, must show. Tolerances are in points of MAPE.
// It has trained enough once `train_epochs` rounds running differ from the round before by less
// than `train_tolerance`. It needs training again once `test_epochs` rounds running exceed its last
// training round by `test_tolerance` or more.
struct Standard {
  std::uint32_t train_epochs = 2;
  std::uint32_t test_epochs = 3;
  double train_tolerance = 3;
  double test_tolerance = 6;
};

// The defaults are the thesis's choices. Round i of a session, from 0, has base × (1 − reduction ×
// i) observations. Where that leaves none, the rounds so far decide.
struct OrchestratorSettings {
  Training training = Training::orchestrated;
  std::uint64_t train_base = 1000;  // observations
  double train_reduction = 0;
  std::uint64_t test_base = 200;
  double test_reduction = 0;
  std::uint64_t idle = 2000;
  std::vector<Standard> standards;  // one for each model: time, then the rails
};

// The thesis's, for time and then for each of `rails`.
std::vector<Standard> default_standards(std::size_t rails);

class Orchestrator {
 public:
  static Result<Orchestrator> create(OrchestratorSettings settings);

  // What to do with the next observation: predict and learn it, skip it, or only predict it.
  Phase phase() const { return phase_; }

  // Counts one observation. `errors` has each model's absolute error in percent, from before it
  // learned the observation, and NaN where there was no measurement. While idle it is not read;
  // otherwise an observation with no measurement at all is not counted.
  void record(std::span<const double> errors);

  // Starts training now, as when work arrives that no model has seen. Models that train once
  // stay at rest.
  void wake();

 private:
  // One model's record.
  struct Track {
    std::vector<double> errors;          // of this round
    std::optional<double> trained_mape;  // of its latest training round
    std::uint64_t steady_rounds = 0;
    bool passed = false;  // this test session
  };

  explicit Orchestrator(OrchestratorSettings settings);

  void begin(Phase phase);
  void begin_round(std::uint64_t index);
  void end_training_round();
  void end_test_round();

  OrchestratorSettings settings_;
  Phase phase_ = Phase::train;
  std::vector<Track> tracks_;
  std::uint64_t round_ = 0;  // within the session
  std::uint64_t left_ = 0;   // observations, of the round or the rest
};

}  // namespace ct
