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
    Shares shares{};
    Nanos length{};
    Nanos until{};
    Nanos latest{};
    double expected_loss_ms = 0;
  };

  // `mix` has run for `ms`. Without its shares, only its key is noted.
  void record(const MixProblem& problem, const Candidate& mix, double ms);

  // May start a trial. `best` is what would run otherwise.
  void consider(const MixProblem& problem, const MixPool& pool, MixBook& book,
                const Candidate& best, Rng& rng);

  const std::optional<Trial>& trial() const { return trial_; }
  void restart_trial(Nanos now);  // its mix is not yet in place
  void end_trial();
  void forget_problem();  // the next has other kinds

 private:
  struct Visit {
    std::uint64_t key = 0;
    double ms = 0;
  };

  double visited_ms(std::uint64_t key) const;
  void visit(std::uint64_t key, double ms);
  double uncrowded_share(const MixProblem& problem, const Candidate& mix) const;
  double doubt(const MixProblem& problem, const Candidate& mix) const;
  double promise(const MixProblem& problem, const MixPool& pool, const Candidate& mix,
                 double best_value) const;

  std::vector<Visit> visits_;  // by key; a newcomer takes its place from whoever had it
  std::optional<Trial> trial_;
  std::vector<Trial> unpaid_;  // ended, but the model may not know yet how they went
  double reach_ = 0;           // the share of all mixes that there is time to try
  double busy_ms_ = 0;
  double balance_ms_ = 0;  // of the time that trials may lose
};

}  // namespace ct
