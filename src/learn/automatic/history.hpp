// What has been measured of one kind of work: a robust summary for each of its recent mixes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "learn/automatic/fit.hpp"

namespace ct {

// One mix. However often it is seen, it is one point of the regression, so the mix that is running
// now does not drown out the others.
struct Cell {
  std::uint64_t hash = 0;
  Surroundings surroundings;
  std::array<float, 5> recent{};  // a ring of log times, whose median shrugs off two wild ones
  std::uint64_t samples = 0;
  std::uint64_t last_seen = 0;  // in the work's observations
  float log_ms = 0;
  float evidence = 0;  // in observations of full length; bounded
};

class History {
 public:
  void add(const Observation& observation, const FeatureMap& map);

  std::uint64_t observations() const { return observations_; }
  std::span<const Cell> cells() const { return cells_; }
  std::span<const WorkKey> neighbours() const { return neighbours_; }

  // From 1 for the mix just seen, towards 0.
  double freshness(const Cell& cell) const;
  // Of one observation's log time about its mix's.
  double noise_variance() const { return noise_ * noise_; }

 private:
  Cell& cell_for(const Observation& observation, const FeatureMap& map);
  std::size_t column_for(WorkKey neighbour);
  void shift(float log_change);

  std::uint64_t observations_ = 0;
  std::vector<Cell> cells_;
  std::vector<WorkKey> neighbours_;
  std::array<std::uint64_t, kMaxNeighbours> neighbour_last_seen_{};
  double noise_ = 0.05;
};

}  // namespace ct
