// Holds a power cap whatever the policy: it bounds the slots in use, and rests a device that has
// overdrawn until that is made good.
#pragma once

#include <optional>

#include "core/ids.hpp"

namespace ct::energy {

class Governor {
 public:
  // Each is the time at the cap that the device may overdraw. The planner keeps its own account
  // within the first, so it gets the second.
  static constexpr Nanos kCredit = std::chrono::milliseconds(20);
  static constexpr Nanos kPlannersCredit = std::chrono::milliseconds(50);

  explicit Governor(double cap_w) : cap_w_(cap_w) {}

  double cap_w() const { return cap_w_; }

  // By the meter's reading, which counts from any fixed time.
  void settle(Nanos now, double joules, Nanos credit);
  bool rests() const { return rests_; }

  // When `rests` will change if the device goes on drawing this; empty for never.
  std::optional<Nanos> turns_at(double watts, Nanos credit) const;

  // A step in which jobs held `slots` on average, and drew `watts` above idle.
  void note_step(double slots, double watts);

  // How many slots fit under the cap, by the work of late; at least 1. Until there has been work,
  // a slot is taken to draw `unknown_slot_w`.
  std::uint32_t slots(double idle_w, double unknown_slot_w) const;

 private:
  double cap_w_;
  std::optional<Nanos> settled_;
  double joules_ = 0;
  double balance_s_ = 0;  // at the cap
  bool rests_ = false;
  double recent_slots_ = 0;
  double recent_watts_ = 0;
};

}  // namespace ct::energy
