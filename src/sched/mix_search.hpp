// Solves a MixProblem, decision after decision.
#pragma once

#include "core/rng.hpp"
#include "sched/explorer.hpp"
#include "sched/mix_pool.hpp"
#include "sched/power_account.hpp"

namespace ct {

// Running the fastest mix first would leave the awkward kinds for last, with nothing good to pair
// them with. So this solves for the timetable over a pool of mixes that ends soonest, looks for a
// mix worth more at that timetable's prices, and picks the one that is worth most after its moves.
class MixSearch {
 public:
  struct Choice {
    Shares shares{};
    Nanos review_at{};
    double makespan_ms = 0;  // of all the work
    double loss = 0;         // the share of the best mix's worth that floors and moves give up
  };

  Choice choose(const MixProblem& problem, const Predictor& predictor, Rng& rng);

  // To the power cap, at the last choice.
  bool is_in_debt() const { return power_.is_in_debt(); }

 private:
  void settle_accounts(bool changed);
  bool update_pool(const Candidate& present, bool changed, bool searches, Rng& rng);
  bool improve_pool(double effort, Rng& rng);
  double memory_ms() const;
  bool is_allowed(const Candidate& mix) const;
  double net_value(const Candidate& mix) const;
  Candidate pick(const Candidate& present, bool changed, Rng& rng);
  std::optional<Candidate> mix_on_trial();
  Nanos review_time() const;

  const MixProblem* problem_ = nullptr;  // during a call
  MixBook book_;
  MixPool pool_;
  Explorer explorer_;
  PowerAccount power_;

  Nanos search_due_ = Nanos::min();
  double search_gap_ms_ = 0;
  double recent_loads_ = 0;

  // What the last call chose, and when.
  Candidate running_;
  Nanos running_since_{};
  Nanos running_until_{};
};

}  // namespace ct
