// Learns the terms of a device's power from its sensor's steps. Energy adds up over time, so a step
// is one linear equation in the terms however many jobs and mixes it held. A Kalman filter solves
// those as they come, and follows slow change.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "energy/power_terms.hpp"

namespace ct::energy {

// The processors' load beyond our jobs is learned as one more work, which nobody pays for.
inline constexpr WorkKey kOtherPrograms{~std::uint64_t{1}};

// One work's part in a step, as means over the step.
struct Load {
  WorkKey work{};
  double slots = 0;         // above 0
  double groups_per_s = 0;  // of all its slots; 0 for work that has none, or has reported none yet
  bool is_kernel = false;   // other work may do anything from one moment to the next
};

struct PowerRow {
  std::span<const Load> loads;  // each of another work
  double awake = 0;             // the share of the step in which any job held a slot
  double idle_w = 0;
  double watts = 0;
};

class PowerModel {
 public:
  // The latest works are solved together. Others keep their terms, but not how those are related.
  static constexpr std::size_t kJointWorks = 40;
  static constexpr std::size_t kMostWorks = 512;

  PowerModel(std::uint32_t slots, std::optional<double> most_watts);

  void restore(const PowerTerms& terms);
  void forget() { *this = PowerModel(slots_, most_watts_); }
  PowerTerms terms(double idle_w) const;

  // Learns the row, and returns the watts above idle that the model then gives each load.
  std::vector<double> learn(const PowerRow& row);

  struct Belief {
    double watts = 0;
    double deviation_w = 0;
  };

  // Of that load's own power. Empty unless its work is among the latest.
  std::optional<Belief> belief(const Load& load) const;

  // Groups a second of one slot when the work last ran; 0 if that is not known.
  double latest_pace(WorkKey work) const;

  // Over about 100 steps, before learning them.
  std::optional<double> error_percent() const { return error_percent_; }

 private:
  // The state is the awake watts, and then each member's `slot_w` and `pace_w`.
  static constexpr std::size_t kWidth = 1 + 2 * kJointWorks;

  struct Member {
    WorkKey work{};
    double pace = 0;
    double latest_pace = 0;
    std::uint64_t seen = 0;  // the row in which it last was
  };
  struct Dormant {
    Term term;
    std::uint64_t seen = 0;
  };

  static std::size_t index_of(std::size_t member) { return 1 + 2 * member; }
  double& cov(std::size_t row, std::size_t column) { return covariance_[row * kWidth + column]; }
  double cov(std::size_t row, std::size_t column) const {
    return covariance_[row * kWidth + column];
  }

  double paced_slots(std::size_t member, const Load& load) const;
  void gauge_scale(const PowerRow& row);
  Term prior(double pace) const;
  Term term_of(std::size_t member) const;
  void place(std::size_t member, const Term& term);
  std::optional<std::size_t> admit(const Load& load);
  void retire(std::size_t member);
  void drift(std::size_t index, double share, double most_variance);
  std::pair<double, double> forecast(std::span<const double> inputs, const PowerRow& row,
                                     std::vector<double>& gain) const;
  void suspect_change(std::span<const double> inputs, const PowerRow& row, double miss);
  void update(std::span<const double> inputs, const PowerRow& row);

  std::uint32_t slots_;
  std::optional<double> most_watts_;
  double scale_w_ = 0;  // what a busy slot may well draw
  std::uint64_t rows_ = 0;
  int wild_streak_ = 0;  // steps in a row that were far too high or, if negative, too low
  std::uint64_t scored_ = 0;
  std::optional<double> error_percent_;
  std::vector<Member> members_;
  std::vector<double> state_;
  std::vector<double> covariance_;
  std::map<WorkKey, Dormant> dormant_;
};

}  // namespace ct::energy
