// What a mix is worth: how fast it brings a problem's milestones nearer.
#pragma once

#include <algorithm>
#include <vector>

#include "sched/mix_problem.hpp"

namespace ct {

// A mix's terms in the linear programme, other than its paces.
class Terms {
 public:
  Terms() = default;

  // `usual_watts` is a scale for energy; 0 if power is unknown.
  Terms(const MixProblem& problem, double usual_watts)
      : per_idle_slot_(problem.costs.lightness() / problem.slots),
        slots_(problem.slots),
        per_watt_(problem.counts_energy && usual_watts > 0 ? 1 / usual_watts : 0),
        per_cap_(problem.power_cap_w ? 1 / *problem.power_cap_w : 0) {}

  // What a moment of the mix adds to the objective. One that leaves slots idle is charged more, so
  // that noise in the model does not pass for a reason to waste them.
  double cost(const Candidate& mix) const {
    const double caution = 1 + (slots_ - mix.used) * per_idle_slot_ * (kLeastDoubt + mix.doubt);
    return per_watt_ > 0 && mix.watts > 0 ? caution * mix.watts * per_watt_ : caution;
  }

  // The share of the power cap that a draw leaves to other moments.
  double headroom(double watts) const { return per_cap_ > 0 ? 1 - watts * per_cap_ : 0; }

 private:
  static constexpr double kLeastDoubt = 0.03;

  double per_idle_slot_ = 0;
  double slots_ = 0;
  double per_watt_ = 0;
  double per_cap_ = 0;
};

// By the dual of a timetable, a mix in it is worth 1, and no other in the pool is worth more.
struct Prices {
  struct Price {
    std::uint32_t kind = 0;
    std::uint32_t cap = 0;
    double of_group = 0;
  };

  Terms terms;
  std::vector<Price> demands;
  double of_headroom = 0;

  double value(const Candidate& mix) const {
    return value(mix, [](std::uint32_t /*kind*/) { return 1.0; });
  }

  // If each kind works at only `efficiency(kind)` of its pace.
  template <typename Efficiency>
  double value(const Candidate& mix, Efficiency efficiency) const {
    double sum = of_headroom * terms.headroom(mix.watts);
    for (const Price& price : demands) {
      const std::uint32_t slots = std::min<std::uint32_t>(mix.shares[price.kind], price.cap);
      if (slots > 0) sum += price.of_group * slots * mix.pace[price.kind] * efficiency(price.kind);
    }
    return sum / terms.cost(mix);
  }
};

}  // namespace ct
