#include "energy/governor.hpp"

#include <algorithm>
#include <cmath>

#include "core/platform.hpp"

namespace ct::energy {
namespace {

constexpr double kMostSavedS = 0.03;

// A cap is stated over this long, so an older debt is no longer anyone's concern.
constexpr double kMostDebtS = 2;

constexpr double kStepMemory = 0.7;
constexpr double kTellingSlots = 0.1;
constexpr Nanos kLeastTurn = std::chrono::milliseconds(1);

}  // namespace

void Governor::settle(Nanos now, double joules, Nanos credit) {
  if (settled_) balance_s_ += to_seconds(now - *settled_) - (joules - joules_) / cap_w_;
  balance_s_ = std::clamp(balance_s_, -kMostDebtS, kMostSavedS);
  settled_ = now;
  joules_ = joules;
  rests_ = balance_s_ < (rests_ ? 0 : -to_seconds(credit));
}

std::optional<Nanos> Governor::turns_at(double watts, Nanos credit) const {
  const double rate = 1 - watts / cap_w_;
  if (!settled_ || (rests_ ? rate <= 0 : rate >= 0)) return std::nullopt;
  const double left_s = (rests_ ? -balance_s_ : -to_seconds(credit) - balance_s_) / rate;
  return *settled_ + std::max(Nanos(std::llround(std::min(left_s, 60.0) * 1e9)), kLeastTurn);
}

void Governor::note_step(double slots, double watts) {
  if (slots < kTellingSlots) return;
  recent_slots_ = kStepMemory * recent_slots_ + slots;
  recent_watts_ = kStepMemory * recent_watts_ + watts;
}

std::uint32_t Governor::slots(double idle_w, double unknown_slot_w) const {
  const double slot_w = recent_slots_ > 0 ? recent_watts_ / recent_slots_ : unknown_slot_w;
  const double fitting = (cap_w_ - idle_w) / std::max(slot_w, 1e-9);
  return static_cast<std::uint32_t>(std::clamp<double>(fitting, 1, kMaxSlots));
}

}  // namespace ct::energy
