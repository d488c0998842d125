// The part of `auto` that generalises. Each work has a few learned traits. Co-runners add up, trait
// by trait, to loads, as on shared resources that nobody has named. A small network, common to all
// works, turns a work's traits and those loads into its log slowdown.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace ct::automatic {

// A work's or a family's place in the model's lists.
using Place = std::uint16_t;

// Stands for any work that has no place.
inline constexpr Place kStranger = 0;

inline constexpr std::size_t kMaxCompany = 16;

// A mix as one work sees it.
struct Scene {
  struct Member {
    Place place = kStranger;
    std::uint16_t slots = 0;
  };

  Place subject = kStranger;
  std::uint16_t own = 1;     // slots
  std::uint16_t beside = 0;  // slots other than one of its own
  std::uint16_t count = 0;
  std::array<Member, kMaxCompany> members;  // who holds those, itself included

  std::span<const Member> company() const { return {members.data(), count}; }
};

// log(1 + slots), from a table where it can, since logarithms would dominate a prediction.
extern const std::array<float, 257> kLogSlots;
inline float log_slots(std::uint32_t slots) {
  return slots < kLogSlots.size() ? kLogSlots[slots] : std::log1p(static_cast<float>(slots));
}

inline constexpr std::size_t kTraits = 8;
inline constexpr std::size_t kInputs = 3 * kTraits + 4;
inline constexpr std::size_t kWide = 32;
inline constexpr std::size_t kNarrow = 16;

using TraitRow = std::array<float, kTraits>;

struct Traits {
  TraitRow nature{};    // both how it suffers and how it presses, which mostly go together
  TraitRow pressure{};  // how far the second departs from that
  // Terms that bypass the network.
  float base = 0;  // log time on one slot alone
  float offset = 0;
  float own_slope = 0;
};

struct Weights {
  std::array<float, kInputs * kWide> first{};
  std::array<float, kWide * kNarrow> second{};
  std::array<float, kNarrow> second_bias{};
  std::array<float, kNarrow> last{};
};

// Time has a floor, at one slot alone, and rises with company until shown otherwise. Power has no
// such anchor.
enum class Quantity : std::uint8_t { time, power };

struct Network {
  Quantity quantity = Quantity::time;
  float scale = 1;  // of the output
  Weights weights;
  std::vector<Traits> traits{Traits{}};
  // A work's traits, except its base, add to those of its family. kStranger if it has none.
  std::vector<Place> family{kStranger};

  // Of log values in the context terms, a row for each place. The stranger's row counts for all.
  std::size_t context_terms = 0;
  std::vector<float> context_slopes;

  // Who holds what the works of a family have in common.
  Place kin_of(Place place) const { return family[place] == kStranger ? place : family[place]; }

  float context_slope(Place place, std::size_t term) const {
    const Place kin = kin_of(place);
    return context_slopes[term] +
           (kin == kStranger ? 0 : context_slopes[kin * context_terms + term]);
  }

  float context_effect(Place place, const float* terms) const {
    float effect = 0;
    for (std::size_t i = 0; i < context_terms; ++i) effect += context_slope(place, i) * terms[i];
    return effect;
  }

  // To be added to the subject's base.
  float log_slowdown(const Scene& scene) const;
};

}  // namespace ct::automatic
