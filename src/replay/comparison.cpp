#include "replay/comparison.hpp"

#include <algorithm>

#include "core/statistics.hpp"

namespace ct::replay {

Comparison compare(std::span<const double> ours, std::span<const double> theirs) {
  const double ratio = median(ours) / median(theirs);
  if (std::min(ours.size(), theirs.size()) < 3) return {ratio, Standing::too_few_runs};
  if (ratio < 0.98 && std::ranges::max(ours) < std::ranges::min(theirs))
    return {ratio, Standing::better};
  if (ratio > 1.02 && std::ranges::min(ours) > std::ranges::max(theirs))
    return {ratio, Standing::worse};
  return {ratio, Standing::within_noise};
}

}  // namespace ct::replay
