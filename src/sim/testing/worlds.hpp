// For tests: platforms whose behaviour is a formula, and short ways to write jobs and run them.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/rng.hpp"
#include "sim/simulation.hpp"

namespace ct::sim::testing {

using Shares = std::span<const truth::Share>;
using TimeRule = std::function<double(const truth::Share& own, Shares mix)>;
using PowerRule = std::function<double(Shares mix)>;

class Formula final : public truth::Behaviour {
 public:
  Formula(TimeRule time, PowerRule power) : time_(std::move(time)), power_(std::move(power)) {}

  void group_ms(Shares mix, std::span<double> times) const override {
    for (std::size_t i = 0; i < mix.size(); ++i) times[i] = time_(mix[i], mix);
  }
  std::optional<double> watts(Shares mix) const override {
    return power_ ? std::optional(power_(mix)) : std::nullopt;
  }

 private:
  TimeRule time_;
  PowerRule power_;
};

inline truth::Platform platform_of(std::uint32_t slots, std::size_t kernels, TimeRule time,
                                   PowerRule power = {}) {
  truth::Platform platform{.name = "formula", .basis = "modelled", .slots = slots};
  for (std::size_t k = 0; k < kernels; ++k) platform.kernels.push_back("k" + std::to_string(k));
  platform.behaviour = std::make_shared<Formula>(std::move(time), std::move(power));
  return platform;
}

inline double slots_in(Shares mix) {
  double slots = 0;
  for (const truth::Share& share : mix) slots += share.slots;
  return slots;
}

struct Appetite {
  double group_ms = 0.2;  // undisturbed
  double memory = 0;      // the share of each resource that one slot would use
  double bus = 0;
  double latency = 0;  // how much it suffers from busy memory, short of saturation
};

// Slots share memory bandwidth and a bus. One that is oversubscribed slows its users in proportion.
inline truth::Platform contended(std::uint32_t slots, const std::vector<Appetite>& kinds,
                                 PowerRule power = {}) {
  const auto time = [kinds](const truth::Share& own, Shares mix) {
    double memory = 0;
    double bus = 0;
    for (const truth::Share& share : mix) {
      memory += kinds[share.kernel].memory * share.slots;
      bus += kinds[share.kernel].bus * share.slots;
    }
    const Appetite& kind = kinds[own.kernel];
    const double slowdown = std::max({1.0, kind.memory > 0 ? memory : 0, kind.bus > 0 ? bus : 0});
    return kind.group_ms * slowdown * (1 + kind.latency * std::min(memory, 1.0));
  };
  return platform_of(slots, kinds.size(), time, std::move(power));
}

// Two kernels that want memory, two that want nothing, one on the bus, and one that suffers.
inline truth::Platform six_kinds(PowerRule power = {}) {
  truth::Platform platform = contended(8,
                                       {{.group_ms = 0.15, .memory = 0.5},
                                        {.group_ms = 0.2, .memory = 0.4},
                                        {.group_ms = 0.4},
                                        {.group_ms = 0.3},
                                        {.group_ms = 0.4, .bus = 0.7},
                                        {.group_ms = 0.2, .memory = 0.05, .latency = 2}},
                                       std::move(power));
  platform.overheads = {.chunk_ms = 0.6, .move_ms = 0.2, .noise = 0.03};
  return platform;
}

// Jobs of three tenants and six kernels, all queued at once.
inline std::vector<Job> batch(std::uint32_t count, std::uint64_t most_groups) {
  Rng rng(5);
  std::vector<Job> jobs;
  for (std::uint32_t i = 0; i < count; ++i) {
    jobs.push_back({.groups = 50 + rng.below(most_groups),
                    .kernel = static_cast<std::uint32_t>(rng.below(6)),
                    .tenant = i % 3});
  }
  return jobs;
}

inline Nanos millis(double ms) { return Nanos(std::llround(ms * 1e6)); }

inline Run run(const truth::Platform& platform, std::vector<Job> jobs, std::string policy,
               Settings settings = {}) {
  std::ranges::stable_sort(jobs, {}, &Job::arrival);
  settings.policy = std::move(policy);
  settings.timeline_limit = 100'000;
  Result<Run> result = simulate(platform, {.jobs = std::move(jobs)}, settings);
  EXPECT_TRUE(result) << result.error().message;
  return result.value_or(Run{});
}

}  // namespace ct::sim::testing
