#include "sched/backfill.hpp"

#include <bitset>
#include <cmath>
#include <tuple>

#include "core/platform.hpp"
#include "sched/baselines_starts.hpp"

namespace ct {
namespace {

std::uint32_t demand_of(const JobView& job) { return std::clamp(job.replicas, 1U, job.max_slots); }

double length_ms(const JobView& job, std::uint32_t slots, double group_ms) {
  return std::ceil(static_cast<double>(job.groups_left) / slots) * group_ms;
}

struct Ending {
  std::optional<double> in_ms;
  std::uint32_t slots = 0;
};

// For the first job in the queue.
struct Reservation {
  double in_ms = 0;         // the earliest that it can start
  std::uint32_t spare = 0;  // slots that it leaves free then
};

// The fewest slots left over once `needed` are free, in whatever order the jobs end.
std::uint32_t spare_in_any_order(std::span<const Ending> endings, std::uint32_t free,
                                 std::uint32_t needed) {
  std::bitset<kMaxSlots + 1> can_be_free;
  can_be_free[free] = true;
  for (const Ending& ending : endings) can_be_free |= can_be_free << ending.slots;
  for (std::uint32_t slots = needed; slots <= kMaxSlots; ++slots) {
    if (can_be_free[slots]) return slots - needed;
  }
  return 0;
}

// A job of unknown length may end at any moment, so nothing is staked on it.
Reservation reserve(std::vector<Ending>& endings, std::uint32_t free, std::uint32_t needed) {
  std::ranges::sort(endings, {}, &Ending::in_ms);
  Reservation reservation;
  std::uint32_t free_then = free;
  for (const Ending& ending : endings) {
    const double in_ms = ending.in_ms.value_or(0);
    if (free_then >= needed && in_ms > reservation.in_ms) break;
    free_then += ending.slots;
    reservation.in_ms = in_ms;
  }
  const bool order_is_known = endings.empty() || endings.front().in_ms;
  reservation.spare = order_is_known ? free_then - std::min(needed, free_then)
                                     : spare_in_any_order(endings, free, needed);
  return reservation;
}

class Backfill final : public Policy {
 public:
  explicit Backfill(std::size_t lookahead) : lookahead_(lookahead) {}

  Outlook outlook() const override { return {.predicts = true, .lookahead = lookahead_}; }

  void propose(const DeviceView& view, const Predictor& predictor, Rng& /*rng*/,
               Plan& plan) override {
    Starts starts(view, plan);
    for (std::size_t i = 0; i < view.jobs.size() && starts.free() > 0; ++i) {
      if (!starts.waits(i) || starts.start_if_it_fits(i, demand_of(view.jobs[i]))) continue;
      if (!view.jobs[i].overdue) fill_behind(view.jobs[i], view, predictor, plan, starts);
      return;
    }
  }

 private:
  struct Passer {
    std::size_t job = 0;
    std::int32_t priority = 0;
    double length_ms = 0;  // infinite if unknown
  };

  void fill_behind(const JobView& first, const DeviceView& view, const Predictor& predictor,
                   const Plan& plan, Starts& starts) {
    rank_passers(view, predictor, starts);
    if (passers_.empty()) return;
    endings_.clear();
    for (std::size_t i = 0; i < view.jobs.size(); ++i) {
      if (plan.slots[i] == 0) continue;
      const auto group_ms = starts.group_ms(predictor, view.jobs[i].work, 0);
      Ending& ending = endings_.emplace_back(Ending{.slots = plan.slots[i]});
      if (group_ms) ending.in_ms = length_ms(view.jobs[i], ending.slots, *group_ms);
    }
    const std::uint32_t returning = view.device_slots - view.slots;
    Reservation reservation = reserve(endings_, starts.free() + returning,
                                      first.alone ? view.device_slots : demand_of(first));

    for (const Passer& passer : passers_) {
      const JobView& job = view.jobs[passer.job];
      const std::uint32_t slots = demand_of(job);
      if (!starts.fits(passer.job, slots)) continue;
      // Asked again, since those that have passed meanwhile slow it.
      const bool in_time = passer.length_ms <= reservation.in_ms &&
                           length_if_started(job, predictor, starts) <= reservation.in_ms;
      if (!in_time && slots > reservation.spare) continue;
      if (!in_time) reservation.spare -= slots;
      starts.start(passer.job, slots);
    }
  }

  // The shortest first, which waits less on average than the order of arrival.
  void rank_passers(const DeviceView& view, const Predictor& predictor, Starts& starts) {
    passers_.clear();
    for (std::size_t i = 0; i < view.jobs.size(); ++i) {
      const JobView& job = view.jobs[i];
      if (!starts.waits(i) || !starts.fits(i, demand_of(job))) continue;
      passers_.push_back({i, job.priority, length_if_started(job, predictor, starts)});
    }
    std::ranges::sort(passers_, {}, [](const Passer& passer) {
      return std::tuple(-std::int64_t{passer.priority}, passer.length_ms, passer.job);
    });
  }

  static double length_if_started(const JobView& job, const Predictor& predictor, Starts& starts) {
    const auto group_ms = starts.group_ms(predictor, job.work, demand_of(job));
    return group_ms ? length_ms(job, demand_of(job), *group_ms) : HUGE_VAL;
  }

  std::size_t lookahead_;
  std::vector<Ending> endings_;
  std::vector<Passer> passers_;
};

}  // namespace

Result<std::unique_ptr<Policy>> make_backfill(PolicySettings& settings) {
  CT_ASSIGN(const auto lookahead, settings.count("lookahead", 1, 10'000));
  return std::make_unique<Backfill>(lookahead.value_or(100));
}

}  // namespace ct
