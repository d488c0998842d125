// What a pass over an observation file found. A target is time, which comes first, or a rail.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "learn/orchestrator.hpp"
#include "scoring/tally.hpp"

namespace ct::scoring {

// The second half of n rows is those from index n / 2 on, rounded down.
struct Accuracy {
  Tally second_half;
  Tally all;
};

struct Cost {
  std::uint64_t rows = 0;
  Nanos time{};

  std::optional<double> us_per_row() const {
    if (rows == 0 || time.count() <= 0) return std::nullopt;
    return to_millis(time) * 1e3 / static_cast<double>(rows);
  }
};

struct Costs {
  Cost learn;
  Cost predict;
  Cost predict_rails;  // all of them together
};

struct PhaseRows {
  std::array<std::uint64_t, 3> rows{};

  std::uint64_t& operator[](Phase phase) { return rows[raw(phase)]; }
  std::uint64_t operator[](Phase phase) const { return rows[raw(phase)]; }
  std::uint64_t total() const { return rows[0] + rows[1] + rows[2]; }
};

// Each of the two divides the file into equal stretches.
struct Timeline {
  std::vector<std::vector<Tally>> errors;  // by stretch, then by target
  std::vector<PhaseRows> phases;
};

struct Scores {
  std::vector<std::string> targets;  // "group_ms", then the rails' columns
  std::vector<Accuracy> by_target;
  std::vector<Accuracy> by_kernel;               // of time
  std::vector<std::vector<Accuracy>> by_device;  // then by target
  PhaseRows phases;
  Costs costs;
  Costs last_tenth_costs;
  Timeline timeline;
};

}  // namespace ct::scoring
