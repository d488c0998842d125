#include "sensors/tally.hpp"

#include <algorithm>

namespace ct::sensors {
namespace {

// A sample says nothing of what happened this long before it.
constexpr Nanos kStalestSample = std::chrono::seconds(2);

// No processor package draws more, unless it has been seen to.
constexpr double kMostPackageWatts = 1000;

// Some counters move only once a second, and then bring the energy of all that time.
constexpr Nanos kSlowestCounter = std::chrono::milliseconds(1200);

std::string describe_absurd(double watts) {
  return fmt::format("{:.4g} W cannot be right; if its unit is wrong, set sensors.scale", watts);
}

}  // namespace

Tally::Tally(std::size_t meter, const std::vector<Rail>& rails) : meter_(meter) {
  for (const Rail& rail : rails) accounts_.push_back({.rail = rail});
}

void Tally::add(Nanos at, std::span<const Result<double>> values) {
  CT_ASSERT(values.size() == accounts_.size());
  if (begin_ && at <= end_) return;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (accounts_[i].rail.counts_energy) {
      add_count(accounts_[i], at, values[i]);
    } else if (begin_) {
      add_watts(accounts_[i], at - end_, values[i]);
    }
  }
  if (!begin_) begin_ = at;
  end_ = at;
}

void Tally::add_watts(Account& account, Nanos span, const Result<double>& watts) {
  if (!watts) return mark_gap(account, watts.error().message);
  const double scaled = *watts * account.rail.scale;
  if (!(scaled >= 0)) return mark_gap(account, fmt::format("{:.4g} W is below zero", scaled));
  if (scaled > account.rail.absurd_watts) return mark_gap(account, describe_absurd(scaled));
  if (span > kStalestSample) {
    return mark_gap(account, fmt::format("it gave no value for {:.1f} s", to_seconds(span)));
  }
  account.joules += scaled * to_seconds(span);
}

void Tally::add_count(Account& account, Nanos at, const Result<double>& count) {
  if (!count || !(*count >= 0)) {
    account.awaited = count ? "its counter is below zero" : count.error().message;
    if (!account.count) mark_gap(account, account.awaited);
    return;
  }
  if (!account.count) {
    if (begin_) mark_gap(account, account.awaited);
  } else if (const auto joules = joules_since(account, at, *count)) {
    account.joules += *joules;
    account.highest_watts =
        std::max(account.highest_watts, *joules / to_seconds(at - account.counted_at));
  } else if (!std::exchange(account.doubted, true)) {
    // One wild value is a bad read, which the next will bridge.
    account.awaited = joules.error().message;
    return;
  } else {
    mark_gap(account, joules.error().message);
  }
  if (account.count != *count) account.moved_at = at;
  account.count = *count;
  account.counted_at = at;
  account.awaited.clear();
  account.doubted = false;
}

Result<double> Tally::joules_since(const Account& account, Nanos at, double count) {
  const Rail& rail = account.rail;
  const Nanos unseen = at - account.counted_at;
  // A counter that moves less often than it is read brings the energy of all that time.
  const double seconds =
      to_seconds(std::max(unseen, std::min(at - account.moved_at, kCounterPatience)));
  const double most_watts = std::max(kMostPackageWatts, 2 * account.highest_watts);
  const double range = rail.wrap_joules.value_or(0) * rail.scale;
  if (rail.wrap_joules && unseen > 3 * kStepLength && most_watts * to_seconds(unseen) >= range) {
    return fail(COTENANT_TIMEOUT,
                "its counter went unread for {:.1f} s, and may have wrapped twice",
                to_seconds(unseen));
  }
  double joules = (count - *account.count) * rail.scale;
  if (joules < 0) {
    joules += range;
    if (joules < 0 || joules > most_watts * seconds) {
      return fail(COTENANT_INVALID, "its counter was reset");
    }
  }
  if (joules <= rail.absurd_watts * seconds) return joules;
  return fail(COTENANT_INVALID, "{}", describe_absurd(joules / seconds));
}

void Tally::mark_gap(const Account& account, std::string_view reason) {
  if (gap_.empty()) gap_ = fmt::format("{}: {}", account.rail.name, reason);
}

void Tally::interrupt(std::string reason) {
  for (Account& account : accounts_) {
    account.count.reset();
    account.awaited = reason;
  }
  if (begin_) gap_ = std::move(reason);
}

std::optional<Step> Tally::close() {
  if (!begin_ || end_ == *begin_) return std::nullopt;
  for (Account& account : accounts_) {
    if (account.awaited.empty() || !account.rail.counts_energy) continue;
    if (gap_.empty() && end_ - *begin_ < kCounterPatience) return std::nullopt;
    mark_gap(account, account.awaited);
    // What it counts until its return can no longer be told from this gap's.
    account.count.reset();
  }
  const bool stands_still = std::ranges::all_of(accounts_, [](const Account& account) {
    return account.rail.counts_energy && account.joules == 0;
  });
  if (stands_still && gap_.empty() && end_ - *begin_ < kSlowestCounter) return std::nullopt;
  Step step{.meter = meter_, .begin = *begin_, .end = end_, .gap = std::exchange(gap_, {})};
  for (Account& account : accounts_) {
    const double joules = std::exchange(account.joules, 0);
    if (!step.gap.empty()) continue;
    step.joules = step.joules.value_or(0) + joules;
    step.rail_watts.push_back(joules / to_seconds(step.end - step.begin));
  }
  begin_ = end_;
  return step;
}

}  // namespace ct::sensors
