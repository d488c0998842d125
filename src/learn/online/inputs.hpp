// The thesis's inputs: the work's number, the slots of every work, the context and the group size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "learn/model.hpp"

namespace ct::online {

// A new work beyond this takes the number of the one that was seen longest ago.
inline constexpr std::size_t kMaxWorks = 256;

using WorkNumber = std::uint32_t;
inline constexpr WorkNumber kUnknownWork = kMaxWorks;

// The group size, then each context, then each work's slots.
using Feature = std::uint32_t;
inline constexpr Feature kGroupSize = 0;

struct Inputs {
  struct Term {
    Feature feature = 0;
    double value = 0;
  };

  WorkNumber work = kUnknownWork;
  std::vector<Term> terms;  // every other feature is 0

  double operator[](Feature feature) const {
    for (const Term& term : terms) {
      if (term.feature == feature) return term.value;
    }
    return 0;
  }
};

// Numbers works in order of first appearance, and turns rows into inputs.
class Encoder {
 public:
  struct Work {
    WorkKey key{};
    WorkNumber number = 0;
    bool timed = false;     // rather than only seen as a neighbour
    double group_size = 0;  // the latest known
    std::uint64_t last_seen = 0;
  };

  explicit Encoder(std::size_t contexts);

  // Takes note of the row's works, group size and context.
  void admit(const Observation& row);

  // Null for a work that was never admitted, or has lost its number.
  const Work* find(WorkKey key) const;

  // Unknown works are left out. What `row` does not measure has its latest value.
  Inputs encode(const Observation& row) const;
  Inputs encode(WorkKey work, std::span<const MixEntry> mix) const;

 private:
  Work& admit(WorkKey key);
  Inputs encode(WorkKey key, std::span<const MixEntry> mix, double group_size,
                std::span<const double> context) const;

  std::vector<Work> works_;  // by key
  std::vector<double> context_;
  std::uint64_t sightings_ = 0;
};

}  // namespace ct::online
