// What is known about one kind of work, in the form that answers fastest.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/predictor.hpp"

namespace ct {

// Log time per group is linear in these features of a mix, followed by one for each neighbour that
// the work tells apart. All but the first are 0 on one slot alone.
enum Feature : std::uint8_t {
  kBase,
  kOwnLog,     // replicas that share one bottleneck
  kOwnShare,   // replicas that crowd a cache
  kOthers,     // any neighbour
  kOccupancy,  // all busy slots
  kCommonFeatures
};

inline constexpr std::size_t kMaxNeighbours = 12;
inline constexpr std::size_t kFeatures = kCommonFeatures + kMaxNeighbours;

// How far a work's weights are expected to lie from the shared ones.
inline constexpr std::array<double, kCommonFeatures> kCommonPriorSigma{10, 0.7, 0.7, 0.3, 0.3};
inline constexpr double kNeighbourPriorSigma = 0.7;

// A mix as one work sees it.
struct Surroundings {
  std::uint16_t own = 0;
  std::uint16_t others = 0;
  std::array<std::uint16_t, kMaxNeighbours> neighbours{};
};

// The features that are not 0, the common ones first.
struct Features {
  std::size_t count = 0;
  std::array<std::uint8_t, kFeatures> index;
  std::array<double, kFeatures> value;

  void add(std::size_t feature, double amount) {
    index[count] = static_cast<std::uint8_t>(feature);
    value[count++] = amount;
  }
};

// Makes features for a device of one size, from tables, since logarithms would dominate a
// prediction.
class FeatureMap {
 public:
  explicit FeatureMap(std::uint32_t slots);

  std::uint16_t clamp(std::uint64_t slots) const {
    return static_cast<std::uint16_t>(std::min<std::uint64_t>(slots, slots_));
  }

  // Part of the harm is a matter of the ratio of slots, as when two kinds share one bottleneck. The
  // rest is the same for any number of victims, as when a neighbour lengthens every access.
  double pressure(std::uint16_t own, std::uint16_t neighbour) const {
    constexpr double kRatioPart = 0.3;
    return kRatioPart * (log_[own + neighbour] - log_[own]) +
           (1 - kRatioPart) * log_[1 + neighbour];
  }

  Features common_features(std::uint16_t own, std::uint16_t others) const;
  Features features(const Surroundings& surroundings) const;

 private:
  std::uint32_t slots_;
  double per_slot_;
  std::vector<double> log_;  // over the log of the device's slots
};

// The same for any order of the entries. Never 0.
std::uint64_t hash_of(std::span<const MixEntry> mix);

struct Fit {
  static constexpr std::size_t kRowLength = (kFeatures + 3) / 4 * 4;  // whole vector registers

  struct Measured {
    std::uint64_t hash = 0;
    float log_ms = 0;
    float variance = 0;
  };

  std::size_t neighbour_count = 0;
  std::array<WorkKey, kMaxNeighbours> neighbours{};
  std::array<double, kFeatures> weights{};
  std::array<std::array<float, kRowLength>, kFeatures> covariance{};
  double misfit_variance = 0;  // of a mix's true time about the linear model
  double least_log_ms = 0;     // bounds on extrapolation
  double most_log_ms = 0;
  std::vector<Measured> measured;  // open addressing: a power of two long, and never full

  // The linear model's answer, with `extra` added to what the neighbours cost.
  double log_ms(const Features& features, double extra = 0) const;
  double variance(const Features& features) const;

  // The neighbour's place among `neighbours`; kMaxNeighbours if it has none.
  std::size_t column_of(WorkKey neighbour) const {
    // No early exit: a mispredicted branch costs more than the whole scan.
    std::size_t column = kMaxNeighbours;
    for (std::size_t n = 0; n < neighbour_count; ++n)
      column = neighbours[n] == neighbour ? n : column;
    return column;
  }

  const Measured* find(std::uint64_t hash) const;
  void insert(const Measured& entry);
};

}  // namespace ct
