// Shares out the free slots among jobs that compete on equal terms.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sched/allotment.hpp"
#include "sched/allowance.hpp"
#include "sched/contenders.hpp"
#include "sched/mix_search.hpp"

namespace ct {

enum class Objective : std::uint8_t { automatic, makespan, response, energy };

struct Goal {
  Objective objective = Objective::automatic;
  std::optional<double> power_cap_w;
};

struct Tier {
  std::span<const std::size_t> jobs;   // in the view; all can use a slot, and none is a stream
  std::span<const std::size_t> turns;  // of those, the ones whose clients have gone without
  bool urgent = false;                 // the jobs are in order of their deadlines
  bool is_last = false;
  double arrivals_per_ms = 0;
};

class TierPlanner {
 public:
  explicit TierPlanner(const Goal& goal);

  // Returns whether later tiers may have the slots left over.
  bool plan(const Tier& tier, const Predictor& predictor, Rng& rng, Allotment& allotment);

 private:
  struct Solo {
    WorkKey work{};
    std::uint64_t model_version = 0;
    std::optional<double> group_ms;
    double speed_up = 1;
  };

  void list_kinds(const Tier& tier, const Predictor& predictor, Allotment& allotment);
  std::uint32_t list_contenders(const Tier& tier, Allotment& allotment);
  void count_backlog(const Tier& tier, const DeviceView& view);
  bool all_fit_under_cap(const Predictor& predictor, const Allotment& allotment) const;
  void give_all(Allotment& allotment) const;
  bool be_courteous(const Tier& tier, bool to_short_jobs, Allotment& allotment);
  void try_unknown_work(Allotment& allotment) const;
  std::uint32_t slots_on_their_way(const DeviceView& view) const;
  void complete_problem(const Allotment& allotment);
  void deal(Shares shares, const Tier& tier, bool shortest_first, Allotment& allotment);

  Goal goal_;
  MixSearch search_;
  double makespan_ms_ = 0;   // by the last search
  std::vector<Solo> solos_;  // of the last call's kinds

  Allowance courtesy_;
  double courtesy_cost_ = 0;  // of the standing plan, as a share of the best one's worth
  Nanos planned_at_{};
  Nanos planned_until_{};

  // The call in progress. These are members only to keep their memory.
  MixProblem problem_;
  Field field_;
  std::vector<Solo> former_solos_;
  std::vector<std::size_t> overflow_;
  std::vector<bool> contends_;  // for each job of the view
  std::vector<std::pair<double, const Contender*>> order_;
};

}  // namespace ct
