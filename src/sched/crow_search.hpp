// The crow search over the replicas of a few jobs, and what it minimises.
#pragma once

#include <array>
#include <span>

#include "core/predictor.hpp"
#include "core/rng.hpp"

namespace ct::crow {

inline constexpr std::uint32_t kMaxCandidates = 16;

// The thesis's text and its author's program differ in the reward, and in how a position is made
// to fit.
enum class Fitness : std::uint8_t { program, printed };

// The defaults are the thesis's choice.
struct Settings {
  Fitness fitness = Fitness::program;
  double alpha = 0.9;  // the weight of conflict against fairness
  std::uint32_t candidates = 3;
  std::uint32_t crows = 3;
  std::uint32_t iterations = 4;
  double awareness = 0.8;  // the chance that a move is at random
  double flight = 5.5;
};

struct Candidate {
  WorkKey work{};
  std::uint32_t max_slots = 1;
};

struct Problem {
  std::span<const Candidate> candidates;
  std::span<const MixEntry> running;
  std::uint32_t free = 0;
  std::uint32_t device_slots = 0;
  bool must_start = false;  // starting none is no answer
};

// The replicas of each candidate.
using Position = std::array<std::uint32_t, kMaxCandidates>;

// The position that fits the free slots, for a crow that has landed at `point`.
Position settle(std::span<const double> point, const Problem& problem, Fitness fitness);

// Over the candidates that start: how much longer a group takes than on as many slots alone, as a
// share of that.
double mean_slowdown(const Position& position, const Problem& problem, const Predictor& predictor);

// Less is better.
double fitness_of(const Position& position, const Problem& problem, const Settings& settings,
                  const Predictor& predictor);

Position search(const Problem& problem, const Settings& settings, const Predictor& predictor,
                Rng& rng);

}  // namespace ct::crow
