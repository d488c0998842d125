// The model's answers about mixes, kept while they are fresh: asking costs more than all the rest.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sched/mix_problem.hpp"

namespace ct {

class MixBook {
 public:
  // Both must last until the next call.
  void open(const MixProblem& problem, const Predictor& predictor);

  // By a recent model, or by the latest.
  Candidate look_up(const Shares& shares);
  Candidate look_up_anew(const Shares& shares);
  static bool is_recent(std::uint64_t model_version, std::uint64_t latest);

  // What was done since `open`, counted in predictions.
  double effort() const { return effort_; }

 private:
  struct Entry {
    std::uint64_t key = 0;
    std::uint64_t model_version = 0;
    float doubt = 0;
    float watts = 0;
    std::array<float, kMaxKinds> pace{};  // of the kinds that hold slots, in order
  };

  Candidate find(const Shares& shares, bool anew);
  void ask_model(const Shares& shares, Entry& entry);

  const MixProblem* problem_ = nullptr;
  const Predictor* predictor_ = nullptr;
  std::array<std::uint64_t, kMaxKinds> terms_{};  // of a key, for one slot of each kind
  std::uint64_t bystanders_key_ = 0;
  double effort_ = 0;
  std::vector<Entry> entries_;  // by key; a newcomer takes its place from whoever had it
  Mix mix_;                     // a member only to keep its memory
};

}  // namespace ct
