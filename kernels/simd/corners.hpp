// FAST and BRIEF, for routines.cpp. A tile is walked as one row, since vectors need not fit its
// side.

using Bytes = hn::Vec<Widest<uint8_t>>;

// The `outer` of the `inner`s of all 16 arcs of nine. Each arc is the end of one half of the circle
// and the beginning of the other, so those are worked out once.
template <typename Inner, typename Outer>
HWY_INLINE Bytes over_arcs(const uint8_t* pixels, const Inner& inner, const Outer& outer) {
  const auto ring = [&](uint32_t place) HWY_ATTR {
    return hn::LoadU(Widest<uint8_t>(), pixels + ring_offset(place % 16));
  };
  Bytes found[2];
#pragma GCC unroll 2
  for (uint32_t half = 0; half < 2; ++half) {
    Bytes endings[8];
    endings[7] = ring(8 * half + 7);
#pragma GCC unroll 8
    for (uint32_t i = 1; i < 8; ++i) endings[7 - i] = inner(endings[8 - i], ring(8 * half + 7 - i));
    Bytes beginning = ring(8 * half + 8);
    found[half] = inner(endings[0], beginning);
#pragma GCC unroll 8
    for (uint32_t i = 1; i < 8; ++i) {
      beginning = inner(beginning, ring(8 * half + 8 + i));
      found[half] = outer(found[half], inner(endings[i], beginning));
    }
  }
  return outer(found[0], found[1]);
}

// Every pixel gets its full score, without a branch, which is quicker than telling which need it.
inline void fast(const uint8_t* tile, uint8_t threshold, uint32_t* corners) {
  const Widest<uint8_t> d;
  const auto least = [](Bytes a, Bytes b) HWY_ATTR { return hn::Min(a, b); };
  const auto most = [](Bytes a, Bytes b) HWY_ATTR { return hn::Max(a, b); };
  constexpr int32_t kCore = kTileMargin * kTileSide + kTileMargin;
  constexpr int32_t kRing = kTileSide + 1;
  uint8_t strengths[kTilePixels];
  for (int32_t at = kCore - kRing; at < kTilePixels - kCore + kRing; at += kLanes<uint8_t>) {
    const Bytes own = hn::LoadU(d, tile + at);
    hn::StoreU(hn::Max(hn::SaturatedSub(over_arcs(tile + at, least, most), own),
                       hn::SaturatedSub(own, over_arcs(tile + at, most, least))),
               d, strengths + at);
  }

  // Inverted, so that the least is the strongest.
  std::array<uint32_t, kTileCorners> kept;
  kept.fill(~0U);
  for (int32_t y = 0; y < kCoreSide; ++y) {
    for (int32_t left = 0; left < kCoreSide; left += kLanes<uint8_t>) {
      const uint8_t* own = strengths + kCore + y * kTileSide + left;
      Bytes around = hn::Set(d, threshold);
      for (const int32_t step : {1, kTileSide - 1, kTileSide, kTileSide + 1})
        around = hn::Max(around, hn::Max(hn::LoadU(d, own - step), hn::LoadU(d, own + step)));
      for_each_lane(d, hn::Gt(hn::LoadU(d, own), around), [&](int32_t lane) {
        const int32_t x = left + lane;
        uint32_t* cell = &kept[2 * (y / kCellSide * kCellsAcross + x / kCellSide)];
        keep_two_least(~corner_word(own[lane] - 1, x + kTileMargin, y + kTileMargin), cell[0],
                       cell[1]);
      });
    }
  }
  for (int32_t i = 0; i < kTileCorners; ++i) corners[i] = ~kept[i];
}

inline constexpr auto kBriefOffsets = [] {
  std::array<int16_t, 2 * kDescriptorBits> offsets{};
  for (uint32_t i = 0; i < offsets.size(); ++i) offsets[i] = brief_offset(i);
  return offsets;
}();

inline void sum_boxes(const uint8_t* tile, int16_t* boxes) {
  const Widest<int16_t> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  int16_t columns[kTilePixels];
  for (int32_t at = 2 * kTileSide; at < kTilePixels - 2 * kTileSide; at += kLanes<int16_t>) {
    auto sum = hn::Zero(d);
#pragma GCC unroll 5
    for (int32_t i = -2; i <= 2; ++i)
      sum = hn::Add(sum, hn::PromoteTo(d, hn::LoadU(bytes, tile + at + i * kTileSide)));
    hn::StoreU(sum, d, columns + at);
  }
  for (int32_t at = 3 * kTileSide; at < kTilePixels - 3 * kTileSide; at += kLanes<int16_t>) {
    auto sum = hn::Zero(d);
#pragma GCC unroll 5
    for (int32_t i = -2; i <= 2; ++i) sum = hn::Add(sum, hn::LoadU(d, columns + at + i));
    hn::StoreU(sum, d, boxes + at);
  }
}

inline void brief(const uint8_t* tile, const uint32_t* corners, uint32_t* descriptors) {
  std::fill_n(descriptors, kTileCorners * kDescriptorWords, 0);
  if (std::count(corners, corners + kTileCorners, 0) == kTileCorners) return;
  int16_t boxes[kTilePixels];
  sum_boxes(tile, boxes);
  for (int32_t i = 0; i < kTileCorners; ++i) {
    if (corners[i] == 0) continue;
    const int16_t* centre = boxes + corner_y(corners[i]) * kTileSide + corner_x(corners[i]);
    // Unrolled, each point is a constant offset, which beats a gather.
#pragma GCC unroll 8
    for (int32_t word = 0; word < kDescriptorWords; ++word) {
      uint32_t bits = 0;
#pragma GCC unroll 32
      for (int32_t bit = 31; bit >= 0; --bit) {
        const int32_t test = 32 * word + bit;
        bits += bits + (static_cast<uint16_t>(centre[kBriefOffsets[2 * test]]) <
                        static_cast<uint16_t>(centre[kBriefOffsets[2 * test + 1]]));
      }
      descriptors[i * kDescriptorWords + word] = bits;
    }
  }
}
