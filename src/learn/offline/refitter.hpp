// Keeps an offline method fitted to a stream of one target's samples.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "learn/offline/grid_search.hpp"

namespace ct::offline {

class Refitter {
 public:
  // `column` is as for collect_samples.
  Refitter(const Method& method, std::size_t column, std::uint64_t seed);

  void learn(std::span<const Observation> together);
  Estimate estimate(const Observation& row) const;

  // Null until something was learned.
  const std::shared_ptr<const Fit>& fit() const { return fit_; }

  // Of the normal distribution with an interval as wide as this model's.
  double log_sigma() const;

  std::size_t samples_kept() const { return samples_.size(); }

 private:
  struct Newcomer {
    double log_sum = 0;
    double count = 0;
  };

  Target target() const { return column_ == 0 ? Target::time : Target::power; }
  bool fit_covers(const Observation& row) const;
  void refit();
  void score_fresh_samples();
  void forget_oldest();
  void search();
  void set_interval();

  const Method* method_;
  std::size_t column_;
  std::uint64_t seed_;

  std::vector<Sample> samples_;
  std::size_t fresh_ = 0;  // the last of `samples_`, which the fit has not seen
  std::uint64_t mixes_seen_ = 0;
  std::uint64_t samples_seen_ = 0;
  std::uint64_t next_search_ = 0;

  const Candidate* chosen_;
  std::shared_ptr<const Fit> fit_;
  std::unordered_map<WorkKey, Newcomer> newcomers_;  // kernels first timed since the fit

  std::vector<double> log_errors_;  // on samples that the fit at the time had not seen
  double log_low_;
  double log_high_;
};

}  // namespace ct::offline
