// Tries mixes that the model is unsure of, while what they may reveal is worth more than they cost.
#pragma once

#include <optional>
#include <vector>

#include "core/rng.hpp"
#include "sched/mix_pool.hpp"

namespace ct {

class Explorer {
 public:
  struct Trial {
    Candidate mix;
    Nanos length{};
    Nanos until{};
  };

  // `mix` has run for `ms`, and was worth `regret` less than the best, as a share of that.
  void record(const MixProblem& problem, const Candidate& mix, double ms, double regret);

  // Searches until the book's effort reaches `until_effort`. `best` is what would run otherwise.
  void consider(const MixProblem& problem, const MixPool& pool, MixBook& book,
                const Candidate& best, double until_effort, Rng& rng);

  const std::optional<Trial>& trial() const { return trial_; }
  void restart_trial(const MixProblem& problem);  // its mix is not yet in place
  void end_trial() { trial_.reset(); }

  // The model's doubt, raised for a mix that has never run and lowered for one that has.
  double doubt(const MixProblem& problem, const Candidate& mix) const;

 private:
  struct Visit {
    std::uint64_t key = 0;
    double ms = 0;
  };

  double visited_ms(std::uint64_t key) const;
  void visit(std::uint64_t key, double ms);
  double promise(const MixProblem& problem, const MixPool& pool, const Candidate& mix,
                 double best_value) const;

  std::vector<Visit> visits_;  // by key; a newcomer takes its place from whoever had it
  std::optional<Trial> trial_;
  double busy_ms_ = 0;
  double balance_ms_ = 0;  // of the time that trials may lose
};

}  // namespace ct
