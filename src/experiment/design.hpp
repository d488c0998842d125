// Which runs an experiment consists of: policies, times a grid of swept values, times seeds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::experiment {

inline constexpr std::size_t kMaxRuns = 20'000;

// Finite, and with nothing after it.
std::optional<double> parse_number(std::string_view text);

struct Axis {
  std::string key;
  std::vector<std::string> values;

  // For "crow.alpha", "crow". Empty if the key is no policy's setting.
  std::string_view policy() const;

  // The key without its policy.
  std::string setting() const { return policy().empty() ? key : key.substr(policy().size() + 1); }
};

// From "KEY=V1,V2,…", where a value may be a range FIRST:LAST[:STEP].
Result<Axis> parse_axis(std::string_view text);

// For "Crow:alpha=0.5", "crow".
std::string policy_name(std::string_view spec);

// A value for each axis; empty for an axis that does not apply.
using Point = std::vector<std::string>;

// One row of the results, which is run once for each seed.
struct Variant {
  std::size_t policy = 0;  // indexes Design::policies
  std::string spec;        // with the swept settings
  Point point;
  std::size_t scenario = 0;   // indexes Design::scenarios
  std::size_t reference = 0;  // the reference policy's first variant in that scenario
};

struct Design {
  std::vector<std::string> policies;
  std::size_t reference = 0;  // indexes them
  std::vector<Axis> axes;
  std::vector<Point> scenarios;  // the grid of those axes that are no policy's
  std::vector<Variant> variants;
  std::uint64_t first_seed = 1;
  std::size_t seeds = 1;

  // Runs are numbered by variant, then seed.
  std::size_t runs() const { return variants.size() * seeds; }
  const Variant& variant_of(std::size_t run) const { return variants[run / seeds]; }
  std::uint64_t seed_of(std::size_t run) const { return first_seed + run % seeds; }

  // Such as "alpha=0.5, slots=4", and with the policy before it.
  std::string swept_values(const Variant& variant) const;
  std::string label(const Variant& variant) const;
};

// Fills in `scenarios` and `variants`. A policy is not repeated for another policy's axis.
Result<Design> expand(Design design);

}  // namespace ct::experiment
