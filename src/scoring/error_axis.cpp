#include "scoring/error_axis.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace ct::scoring {
namespace {

// A first guess can be wrong by any factor, which would flatten all that follows.
constexpr std::array kTicks = {0.01, 0.02, 0.05, 0.1,  0.2,   0.5,   1.0,   2.0,
                               5.0,  10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1000.0};

}  // namespace

ErrorAxis::ErrorAxis(const Timeline& timeline) {
  double lowest = kTicks[kTicks.size() - 2];
  double highest = kTicks.front();
  for (const std::vector<Tally>& stretch : timeline.errors) {
    for (const Tally& tally : stretch) {
      lowest = std::min(lowest, tally.mape().value_or(lowest));
      highest = std::max(highest, tally.mape().value_or(highest));
    }
  }
  const auto* first = std::upper_bound(kTicks.begin() + 1, kTicks.end(), lowest) - 1;
  const auto* last = std::lower_bound(first + 1, kTicks.end() - 1, highest);
  ticks_.assign(first, last + 1);
}

double ErrorAxis::height_of(double mape) const {
  return std::log(std::clamp(mape, ticks_.front(), ticks_.back()) / ticks_.front()) /
         std::log(ticks_.back() / ticks_.front());
}

double ErrorAxis::mape_at(double height) const {
  return ticks_.front() * std::pow(ticks_.back() / ticks_.front(), height);
}

}  // namespace ct::scoring
