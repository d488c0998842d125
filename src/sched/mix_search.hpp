// Chooses how many slots each kind of work should hold, so that all of it is finished soonest.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/predictor.hpp"
#include "core/rng.hpp"
#include "sched/timetable.hpp"

namespace ct {

inline constexpr std::size_t kMaxKinds = 16;

// Slots for each kind of a MixProblem.
using Shares = std::array<std::uint32_t, kMaxKinds>;

struct Kind {
  WorkKey work{};
  double groups = 0;          // left to do
  double group_ms = 0;        // on one slot alone; a guess if the work is unknown
  double shortest_ms = 0;     // slot time left in its shortest job
  std::uint32_t slots = 0;    // at present
  std::uint32_t floor = 0;    // already given away
  std::uint32_t ceiling = 0;  // that its jobs can use; at least 1
};

struct MixProblem {
  std::vector<Kind> kinds;  // 1 to kMaxKinds, whose floors fit in `slots`
  std::uint32_t slots = 0;  // to share out: no more than the ceilings add up to
  Mix bystanders;           // on the other slots
};

// Running the fastest mix first would leave the awkward kinds for last, with nothing good to pair
// them with. So this keeps a pool of mixes, solves for the timetable over them that ends soonest,
// looks for a mix worth more at that timetable's prices, and picks a mix of the timetable that is
// worth the moves. The pool outlives a call, so a few candidates each time add up.
class MixSearch {
 public:
  Shares choose(const MixProblem& problem, const Predictor& predictor, Rng& rng);

  // Makes `shares` respect the floors, the ceilings and the slots, without asking the model.
  static void confine(const MixProblem& problem, Shares& shares);

 private:
  using Rates = std::array<double, kMaxKinds>;

  struct Candidate {
    Shares shares{};
    Rates rates{};     // in slots' worth of undisturbed work, over the problem's slots
    double doubt = 0;  // the mean, over its slots, of the model's log_sigma
  };

  Candidate evaluate(const Shares& shares);
  double value(const Candidate& candidate) const;
  bool surely_better(const Candidate& sparse, const Candidate& full) const;
  Candidate filled(Shares shares);
  Candidate climb(Candidate from, Rng& rng);
  std::size_t add_to_pool(const Candidate& candidate);
  void recall_pool();
  void remember_pool();
  void set_prices();
  std::size_t draw_from_timetable(Rng& rng) const;
  double move_penalty(const Shares& shares, double run_ms) const;
  Shares pick(const Candidate& present);

  const MixProblem* problem_ = nullptr;  // during a call
  const Predictor* predictor_ = nullptr;
  std::size_t kinds_ = 0;
  std::uint32_t candidates_ = 0;  // evaluated in this call

  std::vector<Candidate> pool_;
  Timetable timetable_;
  Rates prices_{};

  // The best of the last call's pool, and the work that its shares stood for.
  std::vector<Shares> kept_;
  std::vector<WorkKey> kept_works_;

  Mix mix_;
  std::vector<double> rate_rows_;
  std::vector<std::size_t> ranking_;
};

std::uint32_t total(const Shares& shares);

}  // namespace ct
