// Finds the mixes that are worth the most at a programme's dual prices.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bound/mixes.hpp"
#include "core/rng.hpp"

namespace ct::bound {

// What a second of a mix earns and costs.
struct Tariff {
  std::vector<double> per_work;  // by kernel
  double per_second = 0;
  double per_joule = 0;  // taken from the earnings
  double cost_per_second = 0;
  double cost_per_joule = 0;

  double cost(double watts) const { return cost_per_second + cost_per_joule * watts; }

  // Earnings over cost. At the optimum, no mix yields more than 1.
  double yield(const Mixes& mixes, std::uint32_t mix) const;
};

// Knows every mix of a space if they are few enough, and otherwise those that it has tried.
class Pricing {
 public:
  Pricing(const truth::Platform& platform, Space space);

  const Mixes& mixes() const { return table_ ? *table_ : *tried_; }
  bool knows_all() const { return table_ != nullptr; }

  // Whether `most_yield` holds for the mixes that were not tried as well.
  bool is_sure() const { return knows_all() || has_ceiling_; }

  struct Offer {
    double yield = 0;                  // the best of the known mixes
    std::vector<std::uint32_t> mixes;  // that yield more than `least`: the best for each kernel
  };
  Offer best_known(const Tariff& tariff, double least) const;

  // Gives the next programme its own budget of mixes to try.
  void renew_budget();

  // Climbs from each of `starts`, and from `restarts` random mixes.
  void search(const Tariff& tariff, std::span<const std::uint32_t> starts, int restarts);

  double most_yield(const Tariff& tariff, double best_known_yield) const;

 private:
  bool move_at_random(std::vector<Share>& mix);
  void climb(const Tariff& tariff, std::vector<Share> mix);

  const truth::Behaviour& behaviour_;
  bool has_ceiling_ = false;
  std::shared_ptr<const Mixes> table_;
  std::optional<Mixes> tried_;
  std::size_t most_shares_ = 0;
  Rng rng_{1};
};

}  // namespace ct::bound
