// The thesis's synthetic workloads: Poisson arrivals, and all else drawn evenly from ranges.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/jobs.hpp"

namespace ct::workloads {

// Both ends are in it.
template <typename T>
struct Range {
  T least{};
  T most{};

  bool operator==(const Range&) const = default;
};

// The eleven of MachSuite that the thesis uses.
std::vector<std::string> thesis_kernels();

// The defaults are W0.
struct Recipe {
  std::uint64_t requests = 20'000;
  double mean_gap_ms = 10;  // 0: all arrive at once
  std::vector<std::string> kernels = thesis_kernels();
  // The requests fall into equal phases, each of which draws from this many of the first kernels.
  // Empty: one phase, with all.
  std::vector<std::size_t> pool_sizes;
  Range<std::uint64_t> groups{8, 128};
  Range<std::uint32_t> replicas{1, 8};  // 0 to 0: no cap
  Range<std::int32_t> priority;
  std::optional<Range<double>> deadline_s;
  double deadline_share = 1;  // of the jobs, that have one
  std::uint32_t tenants = 1;
  std::uint64_t seed = 1;
};

// W0 to W5, or drift, in any case. The pool of drift grows in proportion to `kernels`.
Result<Recipe> preset(std::string_view name, std::vector<std::string> kernels = thesis_kernels());

// Equal recipes give equal jobs on every machine. Each column has its own stream of random numbers,
// so a change to one range leaves the other columns as they were. The first job arrives at 0.
Result<std::vector<formats::JobRow>> generate(const Recipe& recipe);

// Each replaces the arrivals, and keeps the order. The second keeps the pattern of the gaps too, so
// the jobs must not all arrive at once.
Result<void> draw_arrivals(std::span<formats::JobRow> jobs, double mean_gap_ms, std::uint64_t seed);
Result<void> stretch_arrivals(std::span<formats::JobRow> jobs, double mean_gap_ms);

}  // namespace ct::workloads
