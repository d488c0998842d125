// What is known about a device's power at one moment. It is a sum: the idle power, the cost of
// being awake at all, and for each work a part for the slots that it holds and a part for the
// groups that it finishes. The last is why a kernel that its neighbours slow down also draws less.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>

#include "core/predictor.hpp"

namespace ct::energy {

struct Term {
  double slot_w = 0;  // for a slot that is held
  double pace_w = 0;  // on top of that, for a slot at `pace`
  double pace = 0;    // groups a second of one slot; 0 for work that has no groups

  // Of the two estimates.
  double slot_variance = 0;
  double pace_variance = 0;
  double covariance = 0;

  // For one slot, at a share of `pace`.
  double watts(double speed = 1) const { return std::max(slot_w + pace_w * speed, 0.0); }
};

struct PowerTerms {
  // `times` says how fast each work goes in the mix, and may be null.
  double watts(std::span<const MixEntry> mix, const Predictor* times) const;

  double idle_w = 0;
  double awake_w = 0;
  double unknown_slot_w =
      0;  // for work that was never measured: on the high side, for a cap's sake
  std::map<WorkKey, Term> works;
};

// Answers for time as `times` does, which may be null, and for power by the terms.
std::shared_ptr<const Predictor> with_power(std::shared_ptr<const Predictor> times,
                                            std::shared_ptr<const PowerTerms> terms);

}  // namespace ct::energy
