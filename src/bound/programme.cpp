#include "bound/programme.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "bound/master.hpp"

namespace ct::bound {
namespace {

constexpr int kMostRounds = 1000;
constexpr double kLeastYield = 1 + 1e-8;  // of a mix that is worth adding
constexpr int kRestarts = 40;
constexpr std::size_t kMostStarts = 16;

// The rows are each kernel's work, the seconds, and the cap. To keep the numbers near 1, amounts
// are in units of `seconds_`, and power in units of `watts_`.
class Generation {
 public:
  Generation(const Programme& programme, Pricing& pricing)
      : programme_(programme),
        pricing_(pricing),
        kernels_(programme.work.size()),
        seconds_(std::max(programme.least_seconds, std::ranges::max(programme.work))),
        watts_(pricing.mixes().watts(Mixes::alone(0))),
        demands_(demands()),
        master_(demands_) {
    add(0);
    for (std::size_t kernel = 0; kernel < kernels_; ++kernel) add(Mixes::alone(kernel));
  }

  Result<Certificate> run() {
    pricing_.renew_budget();
    std::optional<Certificate> best;
    for (int round = 1; round <= kMostRounds; ++round) {
      const std::optional<Master::Solution> solution = master_.solve();
      if (!solution) break;
      const Tariff tariff = tariff_of(solution->prices);
      const Pricing::Offer offer = find_mixes(tariff, *solution, round);
      const auto added = std::ranges::count_if(offer.mixes, [&](auto mix) { return add(mix); });
      // Before the end, the best of the mixes tried so far says little about the others.
      if (pricing_.knows_all() || added == 0 || round == kMostRounds) {
        Certificate next = certify(solution->prices, pricing_.most_yield(tariff, offer.yield));
        if (!best || next.least >= best->least) best = std::move(next);
      }
      if (added == 0) break;
    }
    if (best) return *std::move(best);
    return fail(COTENANT_INVALID,
                "the lower bound's programme could not be solved; check that the platform's times "
                "and powers, and any cap, are plausible");
  }

 private:
  bool counts_joules() const { return programme_.objective == Objective::joules; }

  std::vector<double> demands() const {
    std::vector<double> demands = programme_.work;
    demands.push_back(programme_.least_seconds);
    if (programme_.cap_w) demands.push_back(-programme_.saved_j / watts_);
    for (double& demand : demands) demand /= seconds_;
    return demands;
  }

  bool add(std::uint32_t mix) {
    if (!present_.insert(mix).second) return false;
    const Mixes& mixes = pricing_.mixes();
    std::vector<int> rows;
    for (const Share share : mixes[mix]) rows.push_back(static_cast<int>(share.kernel));
    std::vector<double> entries(mixes.speeds(mix).begin(), mixes.speeds(mix).end());
    rows.push_back(static_cast<int>(kernels_));
    entries.push_back(1);
    if (programme_.cap_w) {
      rows.push_back(static_cast<int>(kernels_ + 1));
      entries.push_back((*programme_.cap_w - mixes.watts(mix)) / watts_);
    }
    master_.add_column(counts_joules() ? mixes.watts(mix) / watts_ : 1, rows, entries);
    columns_.push_back(mix);
    return true;
  }

  Tariff tariff_of(const std::vector<double>& prices) const {
    const double per_joule = programme_.cap_w ? prices[kernels_ + 1] / watts_ : 0;
    return {.per_work = {prices.begin(), prices.begin() + std::ssize(programme_.work)},
            .per_second = prices[kernels_] + per_joule * programme_.cap_w.value_or(0),
            .per_joule = per_joule,
            .cost_per_second = counts_joules() ? 0.0 : 1.0,
            .cost_per_joule = counts_joules() ? 1 / watts_ : 0};
  }

  // Tries harder only while nothing is found: the known mixes, some of those in use, then all
  // of them and random ones.
  Pricing::Offer find_mixes(const Tariff& tariff, const Master::Solution& solution, int round) {
    Pricing::Offer offer = pricing_.best_known(tariff, kLeastYield);
    if (pricing_.knows_all() || !offer.mixes.empty()) return offer;
    std::vector<std::uint32_t> in_use;
    for (std::size_t i = 0; i < solution.amounts.size(); ++i) {
      if (solution.amounts[i] > 0) in_use.push_back(columns_[i]);
    }
    std::ranges::sort(in_use, {}, [&](std::uint64_t mix) { return scramble(mix * 1009 + round); });
    pricing_.search(tariff, std::span(in_use).first(std::min(in_use.size(), kMostStarts)), 0);
    offer = pricing_.best_known(tariff, kLeastYield);
    if (!offer.mixes.empty()) return offer;
    pricing_.search(tariff, in_use, kRestarts);
    return pricing_.best_known(tariff, kLeastYield);
  }

  Certificate certify(const std::vector<double>& prices, double most_yield) const {
    const double scale = most_yield > 0 ? (counts_joules() ? watts_ : 1) / most_yield : 0;
    Certificate certificate;
    certificate.least =
        scale * seconds_ * std::inner_product(prices.begin(), prices.end(), demands_.begin(), 0.0);
    for (std::size_t k = 0; k < kernels_; ++k) certificate.per_work.push_back(scale * prices[k]);
    return certificate;
  }

  const Programme& programme_;
  Pricing& pricing_;
  std::size_t kernels_;
  double seconds_;
  double watts_;
  std::vector<double> demands_;
  Master master_;
  std::vector<std::uint32_t> columns_;
  std::unordered_set<std::uint32_t> present_;
};

}  // namespace

Result<Certificate> solve(const Programme& programme, Pricing& pricing) {
  if (programme.least_seconds <= 0 && std::ranges::max(programme.work) <= 0) {
    return Certificate{.per_work = std::vector<double>(programme.work.size())};
  }
  return Generation(programme, pricing).run();
}

}  // namespace ct::bound
