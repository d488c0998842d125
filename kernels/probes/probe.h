// A probe loads one resource of its device. It works on scratch memory, so a call carries next to
// nothing, and proves its work with a digest: 16 of its results, at places that the seed chooses.
#pragma once

#include "../common.h"

#ifdef __CUDACC__
#define PROBE_CHOOSE(on_gpu, on_cpu) on_gpu
// Unrolling further would put more loads in flight, and change what a probe measures.
#define PROBE_UNROLL _Pragma("unroll 4")
#else
#define PROBE_CHOOSE(on_gpu, on_cpu) on_cpu
#define PROBE_UNROLL
#endif

#define PROBE_PARAMETERS "in u32 seed, out f32 digest[16]"

// One more parameter, with its number of elements on each kind of device.
#define PROBE_ARRAY(parameter, on_gpu, on_cpu) \
  ", " parameter "[" COTENANT_TEXT(PROBE_CHOOSE(on_gpu, on_cpu)) "]"

constexpr uint32_t kDigestValues = 16;

// Call it before the work, which then hides the latency of the load.
COTENANT_FUNCTION uint32_t probe_seed(const cotenant_group* group) {
  return *COTENANT_ARG(const uint32_t, 0);
}

// Fills an argument with part of one endless sequence in [0.5, 1.5), from its element `first` on.
COTENANT_FUNCTION void probe_fill(const cotenant_group* group, int position, uint64_t first = 0) {
  float* values = COTENANT_ARG(float, position);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(position)) {
    values[i] = 0.5F + static_cast<float>(mix_bits(first + i) & 0xffffU) / 65536;
  }
}

// On a GPU this passes the first-level cache by, to load the one that all slots share.
COTENANT_FUNCTION float probe_load(const float* address) {
  return PROBE_CHOOSE(__ldcg(address), *address);
}

// A CPU group is too short to touch all of a large table, so each seed takes another path through
// it. Otherwise the few lines of the one path would stay in the core's own cache.
COTENANT_FUNCTION uint32_t probe_path([[maybe_unused]] uint32_t seed) {
  return PROBE_CHOOSE(0, mix_bits(seed));
}

// Writes the digest of `items` that COTENANT_FOR_EACH shared out. `result_of(item)` is called only
// by the thread that had the item, so no barrier is needed.
//
// Items are taken as rows, each as wide as the grid. The seed picks one evenly spaced set of
// columns, and a row for each: all but 16 threads leave after one comparison.
template <typename ResultOf>
COTENANT_FUNCTION void probe_digest(const cotenant_group* group, uint32_t seed, uint64_t items,
                                    ResultOf result_of) {
  const uint32_t width = PROBE_CHOOSE(COTENANT_THREADS, kDigestValues);  // a power of two
  const uint32_t spacing = width / kDigestValues;
  COTENANT_FOR_EACH(column, width) {
    if (((column ^ mix_bits(seed)) & (spacing - 1)) != 0) continue;
    const uint32_t entry = column / spacing;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every probe has at least one row.
    const uint64_t row = mix_bits(mix_bits(seed) + entry) % (items / width);
    COTENANT_ARG(float, 1)[entry] = result_of(row * width + column);
  }
}
