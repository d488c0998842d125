// What is measured, and what a model answers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/ids.hpp"

namespace ct {

// The works of one kernel at different group sizes differ only in the low bits of their keys, which
// are 0 in their family's. So a model can place a neighbour of a size that it has never met.
inline constexpr std::uint64_t kSizeBits = 0xffff;

constexpr WorkKey family_of(WorkKey work) { return WorkKey{raw(work) & ~kSizeBits}; }

// `size_class` is from 0 to kSizeBits - 1.
constexpr WorkKey at_size(WorkKey family, std::uint64_t size_class) {
  return WorkKey{raw(family) | (size_class + 1)};
}

struct MixEntry {
  WorkKey work{};
  std::uint32_t slots = 0;

  bool operator==(const MixEntry&) const = default;
};

// How many slots each kind of work holds on a device. No key stands twice, and none with 0 slots.
using Mix = std::vector<MixEntry>;

struct Observation {
  WorkKey work{};
  Mix mix;              // includes `work` itself
  double group_ms = 0;  // that one slot takes for one group
  double busy_ms = 0;   // the slot time that this is the mean over; 0 if unknown

  // What the works of one kernel at different group sizes have in common. 0 if `work` has no kin.
  WorkKey family{};
  double group_size = 0;  // in any unit that is the same for the family; 0 if unknown

  // An entry that is NaN, or beyond the end, was not measured.
  std::vector<double> context;  // such as the processors' load
  std::vector<double> watts;    // by rail
};

struct Prediction {
  double group_ms = 0;
  double log_sigma = 0;  // standard deviation of the estimate of log(group_ms)
};

// An immutable model of one device, which any thread may ask.
class Predictor {
 public:
  virtual ~Predictor() = default;

  // `mix` includes `work`. Empty if nothing is known about that work yet.
  virtual std::optional<Prediction> predict(WorkKey work, std::span<const MixEntry> mix) const = 0;

  // The sum of the device's rails. Empty if its power has never been measured.
  virtual std::optional<double> watts(std::span<const MixEntry> /*mix*/) const { return {}; }
};

}  // namespace ct
