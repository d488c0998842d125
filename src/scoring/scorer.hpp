// Scores a model on a stream: predicts all rows of a mix, and only then learns them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/result.hpp"
#include "formats/observations.hpp"
#include "learn/model.hpp"
#include "learn/orchestrator.hpp"
#include "scoring/scores.hpp"

namespace ct::scoring {

struct ScorerSettings {
  std::function<std::unique_ptr<Model>(const ModelShape&)> make_model;  // once for each device
  std::uint64_t seed = 1;
  OrchestratorSettings orchestrator;
  bool wake_on_new_kernel = false;
  std::function<Nanos()> clock;  // for the costs alone
};

// Refuses more rails or contexts than a model takes.
Result<ModelShape> shape_of(const formats::ObservationSummary& file, std::uint64_t seed);

class Scorer {
 public:
  static Result<Scorer> create(const formats::ObservationSummary& file, ScorerSettings settings);

  // Takes the file's mixes in order. Returns the estimates by row, then by target, until the next
  // call. They are finite whatever the model does.
  std::span<const Estimate> score(const formats::ObservedMix& mix);

  const Scores& scores() const { return scores_; }

 private:
  struct Device {
    std::unique_ptr<Model> model;
    Orchestrator orchestrator;
    std::vector<bool> seen_kernels;
  };

  Scorer(const formats::ObservationSummary& file, ScorerSettings settings);

  void predict(const formats::ObservedMix& mix);
  Phase judge(const formats::ObservedMix& mix, std::size_t row);
  void learn(Model& model, std::span<const Observation> rows);
  void charge(Cost Costs::*kind, Nanos time, std::size_t rows);

  ScorerSettings settings_;
  std::uint64_t file_rows_;
  Nanos clock_overhead_;
  std::vector<Device> devices_;
  Scores scores_;
  std::uint64_t rows_done_ = 0;
  bool in_last_tenth_ = false;
  std::vector<Estimate> estimates_;
  std::vector<double> errors_;
  std::vector<Phase> phases_;

  // The rows to learn of mixes that go on later, by device and number.
  std::map<std::pair<std::size_t, std::uint64_t>, std::vector<Observation>> waiting_;
};

}  // namespace ct::scoring
