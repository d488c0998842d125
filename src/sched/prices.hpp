// What a mix is worth: how fast it brings a problem's milestones nearer.
#pragma once

#include <algorithm>
#include <vector>

#include "sched/mix_problem.hpp"
#include "sched/tune.hpp"

namespace ct {

// A mix's terms in the linear programme, other than its paces.
struct Terms {
  const MixProblem* problem = nullptr;
  double usual_watts = 0;  // a scale for energy; 0 if power is unknown

  // What a moment of the mix adds to the objective. One that leaves slots idle is charged more, so
  // that noise in the model does not pass for a reason to waste them.
  double cost(const Candidate& mix) const {
    const double idle = 1 - static_cast<double>(mix.used) / problem->slots;
    const double caution = 1 + idle * (TUNE(IDLE, 0.03) + TUNE(IDLEDOUBT, 1) * mix.doubt) /
                                   (1 + TUNE(IDLELOAD, 1) * problem->costs.load_ms);
    const bool energy = problem->counts_energy && usual_watts > 0 && mix.watts > 0;
    return energy ? caution * mix.watts / usual_watts : caution;
  }

  // The share of the power cap that it leaves to other moments.
  double headroom(const Candidate& mix) const {
    return problem->power_cap_w && mix.watts > 0 ? 1 - mix.watts / *problem->power_cap_w : 0;
  }
};

// The best mixes are worth about 1, and exactly that if there is only one milestone.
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
    double sum = of_headroom * terms.headroom(mix);
    for (const Price& price : demands) {
      const std::uint32_t slots = std::min<std::uint32_t>(mix.shares[price.kind], price.cap);
      if (slots > 0) sum += price.of_group * slots * mix.pace[price.kind] * efficiency(price.kind);
    }
    return sum / terms.cost(mix);
  }
};

}  // namespace ct
