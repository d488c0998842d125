// The mixes that timetables are made of. It outlives a decision, so a short search each time adds
// up.
#pragma once

#include <vector>

#include "sched/mix_book.hpp"
#include "sched/prices.hpp"
#include "sched/timetable.hpp"

namespace ct {

class MixPool {
 public:
  struct Column {
    Candidate mix;
    double time_ms = 0;   // in the timetable of all the work
    bool in_use = false;  // by any milestone's
  };

  // Fits the pool to a problem, which must last until the next call. Returns whether its kinds or
  // its room differ from the last one's.
  bool adopt(const MixProblem& problem, MixBook& book);

  // Asks the latest model about the mixes in use, and about others that have grown stale.
  void refresh(MixBook& book);

  // Returns whether it is new.
  bool add(const Candidate& mix);

  // Solves each milestone's timetable.
  void solve();

  // Whether the work has changed too little since then to be worth another.
  bool solution_stands() const;

  // Drops the mixes worth least, down to a few for each kind.
  void prune();

  const std::vector<Column>& columns() const { return columns_; }
  const Candidate& most_valuable() const { return most_valuable_; }
  const Prices& prices() const { return prices_; }
  const Prices& prices_of_all() const { return prices_of_all_; }  // by the last milestone alone

  // By the timetable of all the work.
  double planned_ms(const Candidate& mix) const;
  double longest_planned_ms() const { return longest_planned_ms_; }
  double makespan_ms() const { return makespan_ms_; }

 private:
  void solve(const Milestone& milestone, bool is_last);
  void add_single_slots(MixBook& book);

  const MixProblem* problem_ = nullptr;
  std::vector<Column> columns_;  // first each kind alone, which makes a timetable possible
  std::vector<Kind> kinds_;      // that the columns' shares stand for
  Mix bystanders_;
  std::uint32_t slots_ = 0;

  std::vector<Demand> solved_for_;  // by the last milestone; empty if the others matter too
  Candidate most_valuable_;
  Prices prices_;
  Prices prices_of_all_;
  double makespan_ms_ = 0;
  double longest_planned_ms_ = 0;

  // Members only to keep their memory.
  Timetable timetable_;
  std::vector<Column> former_;
  std::vector<double> work_;
  std::vector<double> rates_;
  std::vector<std::size_t> relevant_;
};

}  // namespace ct
