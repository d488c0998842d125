// Sorts a list of any length, as NumPy does: rising, with NaN last.
#include <cotenant/kernel.h>

#ifndef __CUDACC__
#include <algorithm>
#endif

// A group cannot be interrupted, and this many take a slot about 0.1 s.
constexpr uint64_t kMaxSortValues = uint64_t{1} << 20U;

#ifdef __CUDACC__
// One step of a bitonic network in which every comparison rises, so that the places beyond the end
// can be left out. Each place meets the one whose number differs in the bits of `mask`.
COTENANT_FUNCTION void sort_pairs(double* values, uint32_t count, uint32_t mask) {
  COTENANT_FOR_EACH(low, count) {
    const uint64_t high = low ^ mask;
    if (high <= low || high >= count) continue;
    const double first = values[low];
    const double second = values[high];
    if (second < first || first != first) {
      values[low] = second;
      values[high] = first;
    }
  }
  COTENANT_SYNC();
}
#endif

COTENANT_KERNEL_GRID(sort, 1, 1024, "in f64 values[n], out f64 sorted[n]") {
  if (COTENANT_COUNT(0) > kMaxSortValues) COTENANT_FAIL(3);
  const auto count = static_cast<uint32_t>(COTENANT_COUNT(0));
  double* sorted = COTENANT_ARG(double, 1);
  COTENANT_FOR_EACH(i, count) {
    sorted[i] = COTENANT_ARG(const double, 0)[i];
  }
#ifdef __CUDACC__
  COTENANT_SYNC();
  for (uint32_t half = 1; half < count; half *= 2) {
    sort_pairs(sorted, count, 2 * half - 1);
    for (uint32_t gap = half / 2; gap != 0; gap /= 2) sort_pairs(sorted, count, gap);
  }
#else
  const auto is_number = [](double value) { return !__builtin_isnan(value); };
  std::sort(sorted, std::partition(sorted, sorted + count, is_number));
#endif
}
