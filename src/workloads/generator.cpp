#include "workloads/generator.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/layout.hpp"
#include "core/platform.hpp"
#include "core/rng.hpp"
#include "core/text.hpp"

namespace ct::workloads {
namespace {

using formats::JobRow;

constexpr Range<std::uint64_t> kSmall{8, 128};
constexpr Range<std::uint64_t> kLarge{128, 2048};

struct Preset {
  std::string_view name;
  double mean_gap_ms;
  Range<std::uint64_t> groups;
  std::uint64_t requests = 20'000;
};

// The thesis gives drift no gaps or sizes of its own. These are W1's, its choice for validation.
constexpr std::array<Preset, 7> kPresets = {{{"w0", 10, kSmall},
                                             {"w1", 10, kLarge},
                                             {"w2", 100, kSmall},
                                             {"w3", 100, kLarge},
                                             {"w4", 500, kSmall},
                                             {"w5", 500, kLarge},
                                             {"drift", 10, kLarge, 60'000}}};
constexpr std::array<std::size_t, 3> kDriftPool = {4, 8, 11};

enum class Column : std::uint8_t { arrival, kernel, groups, replicas, tenant, priority, deadline };

Rng stream(std::uint64_t seed, Column column) {
  return Rng(scramble(Rng(seed).next() + static_cast<std::uint64_t>(column)));
}

template <typename T>
T draw(Range<T> range, Rng& rng) {
  const auto least = static_cast<std::int64_t>(range.least);
  const auto width = static_cast<std::uint64_t>(static_cast<std::int64_t>(range.most) - least);
  return static_cast<T>(least + static_cast<std::int64_t>(rng.below(width + 1)));
}

// An exponential variate of mean 2^32, by von Neumann's method. It only compares integers, whereas
// a logarithm's last digit depends on the machine.
std::uint64_t draw_exponential(Rng& rng) {
  for (std::uint64_t whole = 0;; ++whole) {
    const std::uint64_t first = rng.next();
    bool run_is_odd = true;
    for (std::uint64_t last = first, next = 0; (next = rng.next()) < last; last = next) {
      run_is_odd = !run_is_odd;
    }
    if (run_is_odd) return (whole << 32U) + (first >> 32U);
  }
}

// To microseconds, unless the gaps are too short for that.
double rounded_s(double time_ms, double mean_gap_ms) {
  const double ticks_per_ms = mean_gap_ms >= 0.1 ? 1e3 : 1e6;
  return std::round(time_ms * ticks_per_ms) / (ticks_per_ms * 1000);
}

Result<void> check_gap(double mean_gap_ms, double last_arrival_s = 0) {
  if (!std::isfinite(mean_gap_ms) || mean_gap_ms < 0) {
    return fail(COTENANT_INVALID, "the mean gap is {} ms; give 0 or more", mean_gap_ms);
  }
  if (last_arrival_s <= formats::kMaxJobSeconds) return {};
  return fail(COTENANT_LIMIT, "jobs would arrive after {:g} s; shorten the mean gap of {:g} ms",
              formats::kMaxJobSeconds, mean_gap_ms);
}

template <typename T>
Result<void> check_range(std::string_view what, Range<T> range, Range<T> limits) {
  if (limits.least <= range.least && range.least <= range.most && range.most <= limits.most) {
    return {};
  }
  return fail(COTENANT_INVALID, "{} cannot go from {} to {}; give a rising range within {} to {}",
              what, range.least, range.most, limits.least, limits.most);
}

Result<void> check(const Recipe& recipe) {
  if (recipe.requests == 0 || recipe.requests > formats::kMaxJobs) {
    return fail(COTENANT_LIMIT, "a workload has 1 to {} requests, not {}", formats::kMaxJobs,
                recipe.requests);
  }
  if (recipe.tenants == 0) return fail(COTENANT_INVALID, "a workload needs at least 1 tenant");
  if (recipe.kernels.empty()) return fail(COTENANT_INVALID, "a workload needs at least 1 kernel");
  for (const std::string& kernel : recipe.kernels) {
    if (formats::is_job_name(kernel)) continue;
    return fail(COTENANT_INVALID, "the kernel '{}' needs a name of 1 to {} bytes, on one line",
                printable(kernel, 80), formats::kMaxJobNameBytes);
  }
  for (const std::size_t size : recipe.pool_sizes) {
    if (size != 0 && size <= recipe.kernels.size()) continue;
    return fail(COTENANT_INVALID, "a pool of {} kernels is impossible; give 1 to {}", size,
                recipe.kernels.size());
  }
  if (!(recipe.deadline_share >= 0 && recipe.deadline_share <= 1)) {
    return fail(COTENANT_INVALID, "the share of jobs with a deadline must be from 0 to 1");
  }
  CT_TRY(check_gap(recipe.mean_gap_ms));
  CT_TRY(check_range("groups", recipe.groups, {1, kMaxGroups}));
  if (recipe.replicas != Range<std::uint32_t>{}) {
    CT_TRY(check_range("replicas", recipe.replicas, {1, kMaxSlots}));
  }
  CT_TRY(check_range("deadlines", recipe.deadline_s.value_or(Range<double>{}),
                     {0, formats::kMaxJobSeconds}));
  return check_range("priorities", recipe.priority,
                     {-formats::kMaxPriority, formats::kMaxPriority});
}

void draw_deadlines(std::span<JobRow> jobs, Range<double> seconds, double share, Rng rng) {
  const Range<std::int64_t> microseconds{std::llround(seconds.least * 1e6),
                                         std::llround(seconds.most * 1e6)};
  for (JobRow& job : jobs) {
    const double deadline_s = static_cast<double>(draw(microseconds, rng)) / 1e6;
    if (rng.uniform() < share) job.deadline_s = deadline_s;
  }
}

}  // namespace

std::vector<std::string> thesis_kernels() {
  return {"aes", "bulk",  "crs",       "kmp",       "knn",    "merge",
          "nw",  "queue", "stencil2d", "stencil3d", "strided"};
}

Result<Recipe> preset(std::string_view name, std::vector<std::string> kernels) {
  const auto* found = std::ranges::find(kPresets, to_lower(trim(name)), &Preset::name);
  if (found == kPresets.end()) {
    return fail(COTENANT_NOT_FOUND, "there is no workload '{}'; choose W0 to W5, or drift",
                printable(name));
  }
  Recipe recipe{.requests = found->requests,
                .mean_gap_ms = found->mean_gap_ms,
                .kernels = std::move(kernels),
                .groups = found->groups};
  if (found->name != "drift") return recipe;
  for (const std::size_t size : kDriftPool) {
    recipe.pool_sizes.push_back((size * recipe.kernels.size() + kDriftPool.back() - 1) /
                                kDriftPool.back());
  }
  return recipe;
}

Result<std::vector<JobRow>> generate(const Recipe& recipe) {
  CT_TRY(check(recipe));
  Rng kernels = stream(recipe.seed, Column::kernel);
  Rng groups = stream(recipe.seed, Column::groups);
  Rng replicas = stream(recipe.seed, Column::replicas);
  Rng tenants = stream(recipe.seed, Column::tenant);
  Rng priorities = stream(recipe.seed, Column::priority);
  const std::vector<std::size_t>& phases = recipe.pool_sizes;
  std::vector<JobRow> jobs(recipe.requests);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const std::size_t pool =
        phases.empty() ? recipe.kernels.size() : phases[i * phases.size() / jobs.size()];
    jobs[i] = {.line = i + 2,
               .tenant = "tenant" + std::to_string(1 + tenants.below(recipe.tenants)),
               .kernel = recipe.kernels[kernels.below(pool)],
               .groups = draw(recipe.groups, groups),
               .replicas = draw(recipe.replicas, replicas),
               .priority = draw(recipe.priority, priorities)};
  }
  if (recipe.deadline_s) {
    draw_deadlines(jobs, *recipe.deadline_s, recipe.deadline_share,
                   stream(recipe.seed, Column::deadline));
  }
  CT_TRY(draw_arrivals(jobs, recipe.mean_gap_ms, recipe.seed));
  return jobs;
}

Result<void> draw_arrivals(std::span<JobRow> jobs, double mean_gap_ms, std::uint64_t seed) {
  Rng rng = stream(seed, Column::arrival);
  std::uint64_t elapsed = 0;
  for (JobRow& job : jobs) {
    job.arrival_s = rounded_s(static_cast<double>(elapsed) * 0x1p-32 * mean_gap_ms, mean_gap_ms);
    elapsed += draw_exponential(rng);
  }
  return check_gap(mean_gap_ms, jobs.empty() ? 0 : jobs.back().arrival_s);
}

Result<void> stretch_arrivals(std::span<JobRow> jobs, double mean_gap_ms) {
  CT_ASSERT(!jobs.empty() && jobs.front().arrival_s < jobs.back().arrival_s);
  const double first_s = jobs.front().arrival_s;
  const double span_s = jobs.back().arrival_s - first_s;
  const double new_span_ms = mean_gap_ms * static_cast<double>(jobs.size() - 1);
  for (JobRow& job : jobs) {
    job.arrival_s = rounded_s((job.arrival_s - first_s) / span_s * new_span_ms, mean_gap_ms);
  }
  return check_gap(mean_gap_ms, jobs.back().arrival_s);
}

}  // namespace ct::workloads
