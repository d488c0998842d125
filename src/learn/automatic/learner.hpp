// Builds the knowledge of one quantity from measurements.
#pragma once

#include "learn/automatic/cell.hpp"
#include "learn/automatic/change_watch.hpp"
#include "learn/automatic/descent.hpp"
#include "learn/automatic/knowledge.hpp"
#include "learn/automatic/linear_filter.hpp"

namespace ct::automatic {

// Beyond these, what has been out of use the longest is forgotten.
inline constexpr std::size_t kMaxPlaces = 4096;
inline constexpr std::size_t kMaxCells = 16384;

// Until a work has this many timings, its base comes straight from them.
inline constexpr std::size_t kYoungTimings = 8;

struct Lesson {
  Question question;
  ContextTerms context{};
  float value = 0;   // the logarithm of the measurement
  float weight = 1;  // less for a measurement that is known to be rough
};

class Learner {
 public:
  Learner(Quantity quantity, std::size_t context_terms, std::uint64_t seed);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  const Knowledge& knowledge() const { return known_; }

  // Says whose family a work is of, before it is met as a neighbour.
  void introduce(WorkKey work, WorkKey family);

  void learn(std::span<const Lesson> together);

 private:
  // What only learning needs to know of a work.
  struct Record {
    std::array<std::uint64_t, kYoungTimings> first_cells{};
    // For each neighbour, how often a new mix with it has lately looked like an accident.
    std::array<float, kNeighbourBins> surprises{};
    std::optional<float> kin_base;  // what its other sizes suggested
    ChangeWatch watch;
    LinearFilter context_filter;
  };

  void learn_at_once(std::span<const Lesson> together, bool first);

  // Works (roster.cpp)
  Place admit(WorkKey work);
  void evict(Place place);
  Place enrol(const Question& question);
  void settle_base(Place place, const Forecast& forecast);

  // Corrections and spreads, from the error of a forecast (feedback.cpp)
  void correct(const Lesson& lesson, const Forecast& forecast);
  void learn_new_size(const Lesson& lesson, const Forecast& forecast);
  void learn_spread(const Forecast& forecast, float residual);
  // `latest` is the lesson as its cell holds it.
  void follow_drift(const Lesson& lesson, const Forecast& forecast, float latest);

  // Cells (memory.cpp)
  std::uint32_t cell_for(const Scene& scene, const Lesson& lesson, const Forecast& forecast);
  std::uint32_t least_useful_cell();
  void add_sample(std::uint32_t index, const Lesson& lesson, const Forecast& forecast);
  void corroborate(const Scene& scene, CellSummary& summary);

  // `effort` scales the training that the lesson pays for.
  const Cell& remember(Place place, const Lesson& lesson, const Forecast& forecast, float effort);
  void fit_scale(float deviation);
  void rehearse();

  Rng rng_;
  Knowledge known_;
  Descent descent_;
  LinearFilter filter_;
  std::vector<float> work_context_sigmas_;

  std::vector<Record> records_{Record{}};
  std::vector<std::uint64_t> last_used_{0};
  std::uint64_t uses_ = 0;
  float timed_works_ = 0;
  float mean_base_ = 0;
  float base_variance_ = 0;

  std::vector<Cell> cells_;
  std::vector<std::uint32_t> visits_;  // a ring of the cells last measured
  std::uint64_t visit_count_ = 0;
  float steps_owed_ = 0;
  float power_spread_ = 0;
  std::vector<Forecast> forecasts_;
};

}  // namespace ct::automatic
