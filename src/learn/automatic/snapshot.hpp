// The model's immutable answer to the planner.
#pragma once

#include <memory>
#include <vector>

#include "learn/automatic/fit.hpp"

namespace ct {

// Shares the fits of unchanged work with other snapshots.
class Snapshot final : public Predictor {
 public:
  struct Entry {
    WorkKey work{};
    std::shared_ptr<const Fit> fit;
    double pressure = 0;  // its weight as a neighbour, for work that has not met it
  };

  Snapshot(std::shared_ptr<const FeatureMap> map, std::vector<Entry> entries);

  std::optional<Prediction> predict(WorkKey work, std::span<const MixEntry> mix) const override;

 private:
  std::size_t place_of(WorkKey work) const;

  std::shared_ptr<const FeatureMap> map_;
  std::vector<Entry> table_;  // open addressing: a power of two long, and never full
};

}  // namespace ct
