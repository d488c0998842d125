// The scheduling experiments of Encinas's thesis (2025), and what it reports of them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::thesis {

inline constexpr std::string_view kBaseline = "fcfs-random";
inline constexpr std::uint64_t kPublishedRequests = 60'000;

// Learning costs about a millisecond a job, so the full size takes over an hour of one core.
inline constexpr std::uint64_t kRequests = 3'000;

// Of its crow search, in percent of the baseline.
struct Published {
  std::optional<double> makespan;
  std::optional<double> execution;  // the makespan less scheduling and modelling
  std::vector<std::pair<std::string_view, double>> energy;  // by power rail
  std::string_view finding;                                 // what it says without a figure
};

struct Entry {
  std::string policy;
  std::string parameter;  // in a study of one: its name, as the policy knows it
  double value = 0;
  bool chosen = false;  // by the thesis
};

struct Experiment {
  std::string_view part;
  std::string title;
  std::string_view board;
  std::uint64_t requests = kRequests;
  std::uint64_t size_factor = 1;  // multiplies each job's groups
  std::vector<Entry> entries;     // the baseline first
  Published published;
};

struct Selection {
  std::vector<std::string> parts;   // empty: all
  std::vector<std::string> boards;  // likewise
  std::uint64_t requests = kRequests;
};

Result<std::vector<Experiment>> select_experiments(const Selection& selection);

// Where the thesis is silent, or the simulation departs from it.
std::span<const std::string_view> assumptions();

}  // namespace ct::thesis
