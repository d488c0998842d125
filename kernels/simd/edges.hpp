// The 3×3 filters and Canny's stages, for routines.cpp.

// Few enough that going down a strip of columns stays in the first cache.
inline constexpr int32_t kBandRows = 16;

template <typename D>
struct RowSums {
  hn::Vec<D> smooth;  // left + 2 × centre + right
  hn::Vec<D> slope;   // right − left
};

template <typename D>
struct Window {
  hn::Vec<D> blurred() const {
    return hn::Add(hn::Add(above.smooth, below.smooth), hn::Add(here.smooth, here.smooth));
  }
  hn::Vec<D> across() const {
    return hn::Add(hn::Add(above.slope, below.slope), hn::Add(here.slope, here.slope));
  }
  hn::Vec<D> down() const { return hn::Sub(below.smooth, above.smooth); }
  hn::Vec<D> gradient() const { return hn::Add(hn::Abs(across()), hn::Abs(down())); }

  RowSums<D> above, here, below;
};

// Going down, each row's sums serve three windows.
template <typename D, typename Emit>
HWY_INLINE void walk_strip(D d, const uint8_t* image, FrameShape shape, int32_t x, int32_t top,
                           int32_t end, const Emit& emit) {
  const hn::Rebind<uint8_t, D> bytes;
  const int32_t left = clamp_index(x - 1, shape.width);
  const int32_t right = clamp_index(x + 1, shape.width);
  const auto sums_of = [&](int32_t y) HWY_ATTR {
    const uint8_t* row = image + clamp_index(y, shape.height) * shape.width;
    const auto before = hn::PromoteTo(d, hn::LoadU(bytes, row + left));
    const auto centre = hn::PromoteTo(d, hn::LoadU(bytes, row + x));
    const auto after = hn::PromoteTo(d, hn::LoadU(bytes, row + right));
    return RowSums<D>{hn::Add(hn::Add(before, after), hn::Add(centre, centre)),
                      hn::Sub(after, before)};
  };
  Window<D> window{sums_of(top), sums_of(top - 1), sums_of(top)};
  for (int32_t y = top; y < end; ++y) {
    window = {window.here, window.below, sums_of(y + 1)};
    emit(d, window, x, y);
  }
}

// Covers the columns from `first` to `end`. The last vector may overlap the one before.
template <typename Visit>
HWY_INLINE void cover_columns(int32_t first, int32_t end, const Visit& visit) {
  constexpr int32_t kStep = kLanes<int16_t>;
  if (end - first < kStep) {
    for (int32_t x = first; x < end; ++x) visit(hn::CappedTag<int16_t, 1>(), x);
    return;
  }
  for (int32_t x = first; x < end; x += kStep) visit(Widest<int16_t>(), std::min(x, end - kStep));
}

template <typename Emit>
HWY_INLINE void walk_band(const uint8_t* image, FrameShape shape, int32_t top, int32_t end,
                          const Emit& emit) {
  cover_columns(1, shape.width - 1, [&](auto d, int32_t x) HWY_ATTR {
    walk_strip(d, image, shape, x, top, end, emit);
  });
  for (const int32_t x : {0, shape.width - 1})
    walk_strip(hn::CappedTag<int16_t, 1>(), image, shape, x, top, end, emit);
}

template <typename D>
HWY_INLINE void store_saturated(D /*d*/, hn::Vec<D> values, uint8_t* to) {
  const hn::Rebind<uint8_t, D> bytes;
  hn::StoreU(hn::DemoteTo(bytes, values), bytes, to);
}

template <typename Filter>
HWY_INLINE void apply_filter(const uint8_t* image, FrameShape shape, uint8_t* result,
                             Filter filter) {
  for (int32_t top = 0; top < shape.height; top += kBandRows) {
    walk_band(image, shape, top, std::min(top + kBandRows, shape.height),
              [=](auto d, const auto& window, int32_t x, int32_t y) HWY_ATTR {
                store_saturated(d, filter(d, window), result + y * shape.width + x);
              });
  }
}

inline void blur(const uint8_t* image, FrameShape shape, uint8_t* result) {
  apply_filter(image, shape, result, [](auto d, const auto& window) HWY_ATTR {
    return hn::ShiftRight<4>(hn::Add(window.blurred(), hn::Set(d, 8)));
  });
}

inline void gradient(const uint8_t* image, FrameShape shape, uint8_t* result) {
  apply_filter(image, shape, result,
               [](auto /*d*/, const auto& window) HWY_ATTR { return window.gradient(); });
}

// The gradients of a band, with a border of one pixel. Beyond the image they are 0.
struct Gradients {
  int32_t pitch;
  int16_t* size;
  int16_t* across;
  int16_t* down;
};

template <typename D>
HWY_INLINE hn::Mask<D> is_ridge(D d, const Gradients& band, int32_t at) {
  const auto own = hn::LoadU(d, band.size + at);
  const auto across = hn::LoadU(d, band.across + at);
  const auto down = hn::LoadU(d, band.down + at);
  const auto twice_across = hn::ShiftLeft<1>(hn::Abs(across));
  const auto shallow = hn::MulHigh(twice_across, hn::Set(d, kTanOfEighth));
  const auto is_not_level = hn::Gt(hn::Abs(down), shallow);
  const auto is_steep = hn::Gt(hn::Abs(down), hn::Add(shallow, twice_across));
  const auto leans_back = hn::Lt(hn::Xor(across, down), hn::Zero(d));
  // Of two equal neighbours in a row or column, the first is kept.
  const auto rival = [&](int32_t step, int16_t tie) HWY_ATTR {
    return hn::Max(hn::LoadU(d, band.size + at - step),
                   hn::Sub(hn::LoadU(d, band.size + at + step), hn::Set(d, tie)));
  };
  const auto diagonal =
      hn::IfThenElse(leans_back, rival(band.pitch - 1, 0), rival(band.pitch + 1, 0));
  return hn::Gt(own, hn::IfThenElse(is_steep, rival(band.pitch, 1),
                                    hn::IfThenElse(is_not_level, diagonal, rival(1, 1))));
}

inline void ridges(const uint8_t* image, FrameShape shape, uint32_t low, uint32_t high,
                   uint8_t* marks) {
  const int32_t pitch = shape.width + 2;
  const std::size_t plane =
      static_cast<std::size_t>(pitch) * (std::min(kBandRows, shape.height) + 2);
  std::vector<int16_t> memory(3 * plane);
  const Gradients band{pitch, memory.data(), memory.data() + plane, memory.data() + 2 * plane};
  const auto weak_above = static_cast<int16_t>(std::min<uint32_t>(low, INT16_MAX));
  const auto strong_above = static_cast<int16_t>(std::min<uint32_t>(high, INT16_MAX));
  for (int32_t top = 0; top < shape.height; top += kBandRows) {
    const int32_t end = std::min(top + kBandRows, shape.height);
    const auto place = [=](int32_t x, int32_t y) { return (y - top + 1) * pitch + x + 1; };
    if (end == shape.height) std::fill_n(band.size + place(-1, end), pitch, 0);
    walk_band(image, shape, std::max(top - 1, 0), std::min(end + 1, shape.height),
              [=](auto d, const auto& window, int32_t x, int32_t y) HWY_ATTR {
                hn::StoreU(window.gradient(), d, band.size + place(x, y));
                hn::StoreU(window.across(), d, band.across + place(x, y));
                hn::StoreU(window.down(), d, band.down + place(x, y));
              });
    for (int32_t y = top; y < end; ++y) {
      cover_columns(0, shape.width, [=](auto d, int32_t x) HWY_ATTR {
        const auto own = hn::LoadU(d, band.size + place(x, y));
        const auto mark = hn::IfThenElse(hn::Gt(own, hn::Set(d, strong_above)),
                                         hn::Set(d, kStrongEdge), hn::Set(d, kWeakEdge));
        const auto is_edge =
            hn::And(hn::Gt(own, hn::Set(d, weak_above)), is_ridge(d, band, place(x, y)));
        store_saturated(d, hn::IfThenElseZero(is_edge, mark), marks + y * shape.width + x);
      });
    }
  }
}

// Weak pixels are few, so vectors find those beside a strong one, and only they are followed.
inline void hysteresis(const uint8_t* marks, FrameShape shape, uint8_t* edges) {
  const Widest<uint8_t> d;
  const int32_t pitch = shape.width + 1;
  const int32_t first = pitch + 1;
  const int32_t end = first + shape.height * pitch;
  std::vector<uint8_t> bordered(static_cast<std::size_t>(end) + first + kLanes<uint8_t>);
  uint8_t* const map = bordered.data();
  for (int32_t y = 0; y < shape.height; ++y)
    std::memcpy(map + first + y * pitch, marks + y * shape.width, shape.width);

  const std::array steps{-pitch - 1, -pitch, -pitch + 1, -1, 1, pitch - 1, pitch, pitch + 1};
  const auto strong = hn::Set(d, kStrongEdge);
  std::vector<int32_t> pending;
  for (int32_t at = first; at < end; at += kLanes<uint8_t>) {
    const auto own = hn::LoadU(d, map + at);
    auto around = hn::Zero(d);
    for (const int32_t step : steps) around = hn::Max(around, hn::LoadU(d, map + at + step));
    const auto is_settled = hn::Or(hn::Eq(own, hn::Zero(d)), hn::Eq(own, strong));
    for_each_lane(d, hn::AndNot(is_settled, hn::Eq(around, strong)), [&](int32_t lane) {
      map[at + lane] = kStrongEdge;
      pending.push_back(at + lane);
    });
  }
  while (!pending.empty()) {
    const int32_t from = pending.back();
    pending.pop_back();
    for (const int32_t step : steps) {
      if (static_cast<uint8_t>(map[from + step] + 1) <= 1) continue;
      map[from + step] = kStrongEdge;
      pending.push_back(from + step);
    }
  }
  for (int32_t at = first; at < end; at += kLanes<uint8_t>)
    hn::StoreU(hn::IfThenElseZero(hn::Eq(hn::LoadU(d, map + at), strong), strong), d, map + at);
  for (int32_t y = 0; y < shape.height; ++y)
    std::memcpy(edges + y * shape.width, map + first + y * pitch, shape.width);
}
