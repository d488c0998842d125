#include "replay/comparison.hpp"

#include <algorithm>
#include <vector>

namespace ct::replay {

double median(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::sort(sorted.begin(), sorted.end());
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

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
