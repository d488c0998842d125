// Fits candidates to samples, and compares them by k-fold validation.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "learn/offline/encoder.hpp"

namespace ct::offline {

class Fit {
 public:
  // `samples` is not empty.
  Fit(Target target, Samples samples, const Candidate& candidate, std::uint64_t seed);

  double log_estimate(const Observation& row) const;
  const Encoder& encoder() const { return encoder_; }

 private:
  Encoder encoder_;
  std::unique_ptr<Regressor> regressor_;
};

// At most `count` of the samples, drawn at random and in their order.
std::vector<const Sample*> draw_samples(std::span<const Sample> samples, std::size_t count,
                                        std::uint64_t seed);

// Each sample's fold, or nothing if there are fewer mixes than folds. Samples of one mix share a
// fold. So do those of an unbroken run of equal mixes, if that leaves enough to deal out: otherwise
// a model would be tested on near copies of its training rows.
std::vector<std::size_t> assign_folds(Samples samples, std::size_t folds, std::uint64_t seed);

struct SearchResult {
  const Candidate* best = nullptr;
  std::vector<double> log_errors;  // by sample: measured less estimated, out of fold
};

// Finds the candidate with the least mean absolute log error, which one wild measurement sways far
// less than it would a MAPE. Calls `on_fit`, if given, after each fold of each candidate.
SearchResult search_grid(Target target, Samples samples, std::span<const std::size_t> fold_of,
                         std::span<const Candidate> grid, std::uint64_t seed,
                         const std::function<void()>& on_fit = {});

}  // namespace ct::offline
