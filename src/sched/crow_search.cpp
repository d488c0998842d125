#include "sched/crow_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "sched/baselines_starts.hpp"

namespace ct::crow {
namespace {

// Where the author's program cuts a slowdown off, to bring it between 0 and 1.
constexpr double kWorstSlowdown = 2;

std::uint32_t total(const Position& position) {
  return std::reduce(position.begin(), position.end());
}

// The nearest of 0, 2, 4, 8 and so on, and the whole device.
std::uint32_t nearest_level(double replicas, std::uint32_t device_slots) {
  const std::uint32_t below = replicas < 2 ? 0 : std::bit_floor(static_cast<unsigned>(replicas));
  const std::uint32_t above = std::min(std::max(2 * below, 2U), device_slots);
  return replicas - below <= above - replicas ? below : above;
}

// The standard deviation of the replicas, as a share of that when one job has the whole device.
double unfairness(const Position& position, const Problem& problem) {
  const auto count = static_cast<double>(problem.candidates.size());
  if (count < 2) return 0;
  const double mean = total(position) / count;
  double squares = 0;
  for (std::size_t i = 0; i < problem.candidates.size(); ++i) {
    squares += (position[i] - mean) * (position[i] - mean);
  }
  return std::sqrt(squares * count / (count - 1)) / problem.device_slots;
}

struct Crow {
  Position at{};
  Position memory{};
  double memory_fitness = HUGE_VAL;
};

}  // namespace

Position settle(std::span<const double> point, const Problem& problem, Fitness fitness) {
  Position position{};
  for (std::size_t i = 0; i < problem.candidates.size(); ++i) {
    const double inside = std::clamp<double>(point[i], 0, problem.device_slots);
    const std::uint32_t rounded = fitness == Fitness::program
                                      ? nearest_level(inside, problem.device_slots)
                                      : static_cast<std::uint32_t>(std::lround(inside));
    position[i] = std::min(rounded, problem.candidates[i].max_slots);
  }
  // Backwards, so that of two equal entries the later job gives way.
  const auto first = std::make_reverse_iterator(position.begin() + problem.candidates.size());
  const auto smaller_but_started = [](std::uint32_t left, std::uint32_t right) {
    return left != 0 && (right == 0 || left < right);
  };
  while (total(position) > problem.free) {
    if (fitness == Fitness::program) {
      *std::min_element(first, position.rend(), smaller_but_started) /= 2;
    } else {
      --*std::max_element(first, position.rend());
    }
  }
  return position;
}

double mean_slowdown(const Position& position, const Problem& problem, const Predictor& predictor) {
  Mix mix(problem.running.begin(), problem.running.end());
  for (std::size_t i = 0; i < problem.candidates.size(); ++i) {
    add_slots(mix, problem.candidates[i].work, position[i]);
  }
  double sum = 0;
  double started = 0;
  for (std::size_t i = 0; i < problem.candidates.size(); ++i) {
    if (position[i] == 0) continue;
    ++started;
    const MixEntry own{problem.candidates[i].work, position[i]};
    if (mix.size() == 1 && mix[0] == own) continue;
    const auto alone = predictor.predict(own.work, {&own, 1});
    const auto shared = predictor.predict(own.work, mix);
    if (alone && shared) sum += shared->group_ms / alone->group_ms - 1;
  }
  return started > 0 ? sum / started : 0;
}

double fitness_of(const Position& position, const Problem& problem, const Settings& settings,
                  const Predictor& predictor) {
  const double slowdown = mean_slowdown(position, problem, predictor);
  const double replicas = total(position);
  double conflict = 0;
  if (settings.fitness == Fitness::printed) {
    const double used = problem.device_slots - problem.free + replicas;
    conflict = std::clamp(slowdown - used / problem.device_slots, -1.0, 1.0);
  } else if (replicas > 0) {
    const auto started = static_cast<double>(kMaxCandidates - std::ranges::count(position, 0U));
    conflict = std::clamp(slowdown / kWorstSlowdown, 0.0, 1.0) -
               (replicas / started - started) / problem.device_slots;
  }
  return settings.alpha * conflict + (1 - settings.alpha) * unfairness(position, problem);
}

Position search(const Problem& problem, const Settings& settings, const Predictor& predictor,
                Rng& rng) {
  const std::size_t dimensions = problem.candidates.size();
  std::array<double, kMaxCandidates> point{};
  const auto fly_anywhere = [&] {
    // The program draws from the whole device, and lets the shrinking make it fit.
    const std::uint32_t most =
        settings.fitness == Fitness::program ? problem.device_slots : problem.free;
    for (std::size_t i = 0; i < dimensions; ++i) point[i] = rng.uniform() * most;
  };
  const auto land = [&](Crow& crow) {
    crow.at = settle(point, problem, settings.fitness);
    if (problem.must_start && crow.at == Position{}) return;
    const double fitness = fitness_of(crow.at, problem, settings, predictor);
    if (fitness > crow.memory_fitness) return;
    crow.memory = crow.at;
    crow.memory_fitness = fitness;
  };

  std::vector<Crow> flock(settings.crows);
  for (Crow& crow : flock) {
    fly_anywhere();
    land(crow);
  }
  for (std::uint32_t iteration = 0; iteration < settings.iterations; ++iteration) {
    for (Crow& crow : flock) {
      const Position& target = flock[rng.below(flock.size())].memory;
      if (rng.uniform() < settings.awareness) {
        fly_anywhere();
      } else {
        const double reach = rng.uniform() * settings.flight;
        for (std::size_t i = 0; i < dimensions; ++i) {
          point[i] = crow.at[i] + reach * (static_cast<double>(target[i]) - crow.at[i]);
        }
      }
      land(crow);
    }
  }
  Position best = std::ranges::min_element(flock, {}, &Crow::memory_fitness)->memory;
  if (problem.must_start && best == Position{}) {
    best[0] = std::min(problem.free, problem.candidates[0].max_slots);
  }
  return best;
}

}  // namespace ct::crow
