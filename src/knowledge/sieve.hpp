// Sorts observations into news, which is passed on at once, and routine, which is merged and waits.
// It is cheap enough for an event loop, and spares the trainer most of its wake-ups.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/predictor.hpp"

namespace ct::knowledge {

// In order of urgency.
enum class Novelty : std::uint8_t { routine, new_mix, surprise, new_work };

struct Report {
  Observation observation;
  Novelty novelty = Novelty::routine;
  std::uint64_t samples = 1;  // the observations merged in it
};

class Sieve {
 public:
  static constexpr Nanos kRoutineInterval = std::chrono::milliseconds(250);
  static constexpr std::uint32_t kNewMixObservations = 3;  // the first may be wild
  static constexpr std::size_t kMaxMixes = 8192;           // then all count as new again

  // What the model expects. If it is `frozen`, only new work is news.
  void expect(std::shared_ptr<const Predictor> predictor, bool frozen);

  // Every mix is new again.
  void forget();

  void offer(Nanos now, Observation observation);

  // When the routine is due; empty if none waits.
  std::optional<Nanos> due() const { return due_; }

  // The news, and the routine if it is due by `now`.
  std::vector<Report> take(Nanos now);

 private:
  // How many timings in a row were too slow or, if negative, too fast.
  using Streak = std::int32_t;

  struct Work {
    double residual = 0;  // the last log(measured / predicted)
    double jitter = 0;    // its mean change, which a lasting shift barely raises
    Streak streak = 0;
  };
  struct Cell {
    std::uint32_t seen = 0;
    Streak streak = 0;
    std::optional<std::size_t> merged;  // indexes routine_
  };

  Novelty judge(const Observation& observation, Cell& cell);
  void release_routine();

  std::shared_ptr<const Predictor> predictor_;
  bool frozen_ = false;
  std::unordered_map<WorkKey, Work> works_;
  std::unordered_map<std::uint64_t, Cell> cells_;  // by the hash of a work and a mix
  std::vector<std::pair<Cell*, Report>> routine_;
  std::optional<Nanos> due_;
  std::vector<Report> ready_;
};

}  // namespace ct::knowledge
