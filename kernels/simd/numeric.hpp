// The kernels of ../numeric, for routines.cpp.

using Floats = hn::Vec<Widest<float>>;

// A block of sums stays in registers, while a panel of `b` stays in the first cache.
inline void sgemm(const float* a, const float* b, float* product) {
  const Widest<float> d;
  constexpr int32_t kSide = 256;
  constexpr int32_t kRows = kLanes<float> == 16 ? 8 : 4;
  constexpr int32_t kWidth = 2 * kLanes<float>;
  alignas(64) float panel[kSide][kWidth];
  for (int32_t left = 0; left < kSide; left += kWidth) {
    for (int32_t k = 0; k < kSide; ++k)
      std::memcpy(panel[k], b + k * kSide + left, sizeof panel[k]);
    for (int32_t top = 0; top < kSide; top += kRows) {
      Floats sums[2 * kRows];
#pragma GCC unroll 16
      for (Floats& sum : sums) sum = hn::Zero(d);
      for (int32_t k = 0; k < kSide; ++k) {
#pragma GCC unroll 16
        for (int32_t i = 0; i < 2 * kRows; ++i) {
          sums[i] = hn::MulAdd(hn::Set(d, a[(top + i / 2) * kSide + k]),
                               hn::Load(d, panel[k] + i % 2 * kLanes<float>), sums[i]);
        }
      }
#pragma GCC unroll 16
      for (int32_t i = 0; i < 2 * kRows; ++i)
        hn::StoreU(sums[i], d, product + (top + i / 2) * kSide + left + i % 2 * kLanes<float>);
    }
  }
}

// A lane to each option. One pass over the nodes takes several steps, to spare loads and stores.
inline void binomial(Trees& trees, uint32_t count) {
  const Widest<float> d;
  constexpr int32_t kSteps = 128;
  constexpr int32_t kStepsPerPass = 4;
  for (uint32_t first = 0; first < count; first += kLanes<float>) {
    const auto term = [&](int32_t which)
                          HWY_ATTR { return hn::LoadU(d, trees.terms[which] + first); };
    const Floats down = term(3);
    const Floats up = term(4);
    Floats padded[kStepsPerPass + kSteps + 1];
    Floats* const nodes = padded + kStepsPerPass;
    Floats leaf = term(1);
    for (int32_t j = 0; j <= kSteps; ++j) {
      nodes[j] = hn::ZeroIfNegative(hn::Sub(leaf, term(0)));
      leaf = hn::MulAdd(leaf, term(2), leaf);
    }
    for (int32_t last = kSteps; last > 0; last -= kStepsPerPass) {
      Floats before[kStepsPerPass];
#pragma GCC unroll 4
      for (Floats& node : before) node = hn::Zero(d);
      for (int32_t j = 0; j <= last; ++j) {
        Floats node = nodes[j];
#pragma GCC unroll 4
        for (Floats& lower : before) {
          const Floats earlier = hn::MulAdd(up, node, hn::Mul(down, lower));
          lower = node;
          node = earlier;
        }
        nodes[j - kStepsPerPass] = node;
      }
    }
    hn::StoreU(nodes[0], d, trees.prices + first);
  }
}

inline void fdtd(const float* fields, float* after) {
  const Widest<float> d;
  constexpr int32_t kHeight = 32;
  constexpr int32_t kWidth = 64;
  constexpr int32_t kPitch = kWidth + 16;  // with zeros between the rows, and a row of them around
  alignas(64) float grids[3][(kHeight + 2) * kPitch] = {};
  const auto row_of = [&](int32_t row) {
    return grids[row / kHeight] + (row % kHeight + 1) * kPitch;
  };
  for (int32_t row = 0; row < 3 * kHeight; ++row)
    std::memcpy(row_of(row), fields + row * kWidth, kWidth * sizeof(float));
  const auto each_cell = [](const auto& update) HWY_ATTR {
    for (int32_t row = kPitch; row <= kHeight * kPitch; row += kPitch) {
#pragma GCC unroll 4
      for (int32_t x = 0; x < kWidth; x += kLanes<float>) update(row + x);
    }
  };
  const auto rise = [&](const float* from, int32_t step)
                        HWY_ATTR { return hn::Sub(hn::LoadU(d, from + step), hn::LoadU(d, from)); };
  const auto add = [&](float* to, float factor, Floats change) HWY_ATTR {
    hn::Store(hn::MulAdd(hn::Set(d, factor), change, hn::Load(d, to)), d, to);
  };
  float* const ez = grids[0];
  float* const hx = grids[1];
  float* const hy = grids[2];
  for (int32_t step = 0; step < 32; ++step) {
    each_cell([&](int32_t at) HWY_ATTR {
      add(hx + at, -0.5F, rise(ez + at, kPitch));
      add(hy + at, 0.5F, rise(ez + at, 1));
    });
    each_cell([&](int32_t at) HWY_ATTR {
      add(ez + at, 0.5F, hn::Sub(rise(hy + at - 1, 1), rise(hx + at - kPitch, kPitch)));
    });
  }
  for (int32_t row = 0; row < 3 * kHeight; ++row)
    std::memcpy(after + row * kWidth, row_of(row), kWidth * sizeof(float));
}

// Plain loads, as gathers are no quicker, and far slower on some processors.
inline bool spmv(const float* vector, uint64_t size, const float* values, const uint32_t* columns,
                 uint32_t rows, float* product) {
  const Widest<uint32_t> d;
  constexpr uint32_t kEntries = 32;
  auto greatest = hn::Zero(d);
  for (uint32_t i = 0; i < rows * kEntries; i += kLanes<uint32_t>)
    greatest = hn::Max(greatest, hn::LoadU(d, columns + i));
  if (hn::GetLane(hn::MaxOfLanes(d, greatest)) >= size) return false;
  for (uint32_t row = 0; row < rows; ++row, values += kEntries, columns += kEntries) {
    float sums[4] = {};
#pragma GCC unroll 32
    for (uint32_t i = 0; i < kEntries; ++i) sums[i % 4] += values[i] * vector[columns[i]];
    product[row] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  return true;
}
