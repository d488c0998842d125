#include "bound/pricing.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace ct::bound {
namespace {

// Where a ceiling can vouch for a search, a table is worth less.
constexpr double kMostTabled = 400'000;
constexpr double kMostTabledUnderCeiling = 130'000;

constexpr std::size_t kSharesPerProgramme = 1'500'000;
constexpr std::size_t kMostPatience = 300;

void change(std::vector<Share>& mix, std::uint32_t kernel, std::int64_t slots) {
  auto share = std::ranges::lower_bound(mix, kernel, {}, &Share::kernel);
  if (share == mix.end() || share->kernel != kernel) share = mix.insert(share, {kernel, 0});
  share->slots = static_cast<std::uint32_t>(share->slots + slots);
  if (share->slots == 0) mix.erase(share);
}

}  // namespace

double Tariff::yield(const Mixes& mixes, std::uint32_t mix) const {
  const std::span<const Share> shares = mixes[mix];
  const std::span<const double> speeds = mixes.speeds(mix);
  double earnings = per_second - per_joule * mixes.watts(mix);
  for (std::size_t i = 0; i < shares.size(); ++i)
    earnings += per_work[shares[i].kernel] * speeds[i];
  return earnings / cost(mixes.watts(mix));
}

Pricing::Pricing(const truth::Platform& platform, Space space) : behaviour_(*platform.behaviour) {
  has_ceiling_ =
      behaviour_.most_profit(std::array{truth::Price{space.limits[0].kernel, 1}}, 0, 1).has_value();
  if (space.count_mixes() <= (has_ceiling_ ? kMostTabledUnderCeiling : kMostTabled)) {
    table_ = all_mixes(platform.behaviour, space);
    return;
  }
  // The ceiling knows no limits, and prices found within them would not fit it.
  if (has_ceiling_) {
    for (Share& limit : space.limits) limit.slots = space.slots;
  }
  tried_.emplace(behaviour_, std::move(space));
}

Pricing::Offer Pricing::best_known(const Tariff& tariff, double least) const {
  const Mixes& known = mixes();
  const std::size_t idle = tariff.per_work.size();
  std::vector<std::pair<double, std::uint32_t>> bests(idle + 1, {least, 0});
  Offer offer;
  for (std::uint32_t mix = 0; mix < known.size(); ++mix) {
    const double yield = tariff.yield(known, mix);
    offer.yield = std::max(offer.yield, yield);
    if (yield <= least) continue;
    if (mix == 0) bests[idle].first = yield;
    for (const Share share : known[mix]) {
      if (yield > bests[share.kernel].first) bests[share.kernel] = {yield, mix};
    }
  }
  for (const auto& [yield, mix] : bests) {
    if (yield > least) offer.mixes.push_back(mix);
  }
  return offer;
}

void Pricing::renew_budget() { most_shares_ = mixes().shares() + kSharesPerProgramme; }

// Passes some slots from one kernel to another, where idleness counts as a kernel. False, with the
// mix unchanged, if the move that was drawn is impossible.
bool Pricing::move_at_random(std::vector<Share>& mix) {
  const Space& space = tried_->space();
  const auto idle = static_cast<std::uint32_t>(space.limits.size());
  const std::size_t giver = rng_.below(mix.size() + 1);
  const Share from =
      giver < mix.size() ? mix[giver] : Share{idle, space.slots - truth::slots_of(mix)};
  // Among many kernels, those of the mix would hardly ever be drawn.
  const std::size_t taker = rng_.below(4 * (mix.size() + 1));
  const auto to = taker < mix.size()    ? mix[taker].kernel
                  : taker == mix.size() ? idle
                                        : static_cast<std::uint32_t>(rng_.below(idle));
  std::uint32_t most = from.slots;
  if (to != idle) {
    const auto held = std::ranges::find(mix, to, &Share::kernel);
    most = std::min(most, space.limits[to].slots - (held == mix.end() ? 0 : held->slots));
  }
  if (most == 0 || to == from.kernel) return false;
  const std::int64_t slots = std::min(most, 1U << rng_.below(std::bit_width(2 * most - 1)));
  if (from.kernel != idle) change(mix, from.kernel, -slots);
  if (to != idle) change(mix, to, slots);
  return true;
}

void Pricing::climb(const Tariff& tariff, std::vector<Share> mix) {
  const std::size_t kernels = tariff.per_work.size();
  double best = tariff.yield(*tried_, tried_->add(behaviour_, mix));
  std::vector<Share> next;
  for (std::size_t misses = 0; misses < std::min(kMostPatience, 4 * kernels * (mix.size() + 1)) &&
                               tried_->shares() < most_shares_;
       ++misses) {
    next = mix;
    if (!move_at_random(next)) continue;
    const double yield = tariff.yield(*tried_, tried_->add(behaviour_, next));
    if (yield <= best) continue;
    best = yield;
    mix.swap(next);
    misses = 0;
  }
}

void Pricing::search(const Tariff& tariff, std::span<const std::uint32_t> starts, int restarts) {
  if (knows_all()) return;
  for (const std::uint32_t start : starts) {
    climb(tariff, {(*tried_)[start].begin(), (*tried_)[start].end()});
  }
  for (int restart = 0; restart < restarts && tried_->shares() < most_shares_; ++restart) {
    std::vector<Share> mix;
    for (std::uint32_t step = 0; step < 4 * tried_->space().slots; ++step) move_at_random(mix);
    climb(tariff, std::move(mix));
  }
}

double Pricing::most_yield(const Tariff& tariff, double best_known_yield) const {
  if (knows_all() || !has_ceiling_) return best_known_yield;
  const Space& space = tried_->space();
  std::vector<truth::Price> prices;
  for (std::size_t k = 0; k < space.limits.size(); ++k) {
    prices.push_back({space.limits[k].kernel, tariff.per_work[k] * tried_->group_s(k) * 1e3});
  }
  // The most that any mix earns beyond that yield, spread over the least that any costs.
  const double per_watt = tariff.per_joule + best_known_yield * tariff.cost_per_joule;
  const double excess = *behaviour_.most_profit(prices, per_watt, space.slots) + tariff.per_second -
                        best_known_yield * tariff.cost_per_second;
  return best_known_yield + std::max(0.0, excess) / tariff.cost(tried_->watts(0));
}

}  // namespace ct::bound
