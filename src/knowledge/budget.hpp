// A cap on the processor time that learning takes: a share of one core, and some savings.
#pragma once

#include <algorithm>
#include <array>

#include "knowledge/sieve.hpp"

namespace ct::knowledge {

class Budget {
 public:
  // The savings are at most the income of this long, which pays for a cold start.
  static constexpr double kSavingSeconds = 5;

  static constexpr Nanos kLongestFast = std::chrono::milliseconds(250);

  Budget(double core_share, Nanos now)
      : share_(core_share), balance_s_(most_s()), updated_(now), granted_(now) {}

  double core_share() const { return share_; }

  // Work cannot be undone, so the balance may fall below zero. The debt is repaid by waiting.
  void spend(Nanos now, Nanos used) {
    balance_s_ = std::min(balance_s_ + share_ * to_seconds(now - updated_), most_s());
    balance_s_ -= to_seconds(used);
    updated_ = now;
  }

  // The less urgent must leave savings for the more urgent.
  bool affords(Novelty novelty) const {
    constexpr std::array kReserves{0.5, 0.25, 0.125, 0.0};
    return balance_s_ > kReserves.at(raw(novelty)) * most_s();
  }

  // Whether to learn from one report. Merely storing reports can take all the income, so now and
  // then a surprise is learned on credit: a wrong model would otherwise stay wrong.
  bool grant(Novelty novelty) {
    const bool is_starved = novelty >= Novelty::surprise && updated_ - granted_ >= kLongestFast;
    if (!affords(novelty) && !is_starved) return false;
    granted_ = updated_;
    return true;
  }

  // When a batch with a report of that novelty may next be taken up. As savings run low, batches
  // become few and large, since each costs two wake-ups and a snapshot.
  Nanos next_batch(Novelty novelty) const {
    using namespace std::chrono_literals;
    const Nanos solvent(static_cast<Nanos::rep>(std::max(-balance_s_, 0.0) / share_ * 1e9));
    const Nanos gap = novelty == Novelty::new_work ? 0ms : affords(Novelty::routine) ? 2ms : 50ms;
    return updated_ + std::max(solvent, gap);
  }

 private:
  double most_s() const { return share_ * kSavingSeconds; }

  double share_;
  double balance_s_;
  Nanos updated_;
  Nanos granted_;
};

}  // namespace ct::knowledge
