// Bottom-up merge sort.
#include <cotenant/kernel.h>

constexpr uint32_t kMergeValues = 2048;

// Merges each pair of sorted runs of `width` values, which is a power of two.
COTENANT_FUNCTION void merge_runs(const int32_t* from, int32_t* to, uint32_t width) {
#ifdef __CUDACC__
  // Each value finds its own place: its rank in its run plus its rank in the other one.
  COTENANT_FOR_EACH(i, kMergeValues) {
    const uint32_t rank = i & (width - 1);
    const uint32_t run = i - rank;
    const bool follows_equals = (run & width) != 0;
    const int32_t* other = from + (run ^ width);
    const int32_t value = from[i];
    uint32_t low = 0;
    for (uint32_t high = width; low < high;) {
      const uint32_t middle = (low + high) / 2;
      if (other[middle] < value || (follows_equals && other[middle] == value)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    to[(run & ~width) + rank + low] = value;
  }
#else
  for (uint32_t first = 0; first < kMergeValues; first += 2 * width) {
    const uint32_t middle = first + width;
    const uint32_t end = middle + width;
    uint32_t left = first;
    uint32_t right = middle;
    for (uint32_t i = first; i < end; ++i) {
      const bool take_left = right == end || (left < middle && from[left] <= from[right]);
      to[i] = from[take_left ? left++ : right++];
    }
  }
#endif
}

COTENANT_KERNEL(merge, "in i32 values[2048], out i32 sorted[2048]") {
  COTENANT_SHARED int32_t buffers[2][kMergeValues];
  uint32_t current = 0;
  COTENANT_FOR_EACH(i, kMergeValues) {
    buffers[current][i] = COTENANT_ARG(const int32_t, 0)[i];
  }
  COTENANT_SYNC();
  for (uint32_t width = 1; width < kMergeValues; width *= 2) {
    merge_runs(buffers[current], buffers[1 - current], width);
    current = 1 - current;
    COTENANT_SYNC();
  }
  COTENANT_FOR_EACH(i, kMergeValues) {
    COTENANT_ARG(int32_t, 1)[i] = buffers[current][i];
  }
}
