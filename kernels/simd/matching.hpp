// Hamming's search and RANSAC's count, for routines.cpp. Each lane has a query or a hypothesis.

inline constexpr int32_t kQueries = 32;

struct Matches {
  Matches() {
    best.fill(kNoMatch);
    second.fill(kNoMatch);
  }

  std::array<uint32_t, kQueries> best;
  std::array<uint32_t, kQueries> second;
};

#if HWY_TARGET == HWY_AVX3_DL
void search_map(const uint32_t* map, uint32_t entries, const uint32_t* queries, Matches& found) {
  const Widest<uint32_t> d;
  constexpr int32_t kVectors = kQueries / kLanes<uint32_t>;
  uint32_t by_word[kDescriptorWords][kQueries];
  for (int32_t i = 0; i < kQueries * kDescriptorWords; ++i)
    by_word[i % kDescriptorWords][i / kDescriptorWords] = queries[i];
  hn::Vec<decltype(d)> best[kVectors];
  hn::Vec<decltype(d)> second[kVectors];
  for (int32_t v = 0; v < kVectors; ++v) best[v] = second[v] = hn::Set(d, kNoMatch);
  for (uint32_t entry = 0; entry < entries; ++entry, map += kDescriptorWords) {
#pragma GCC unroll 2
    for (int32_t v = 0; v < kVectors; ++v) {
      auto distance = hn::Zero(d);
#pragma GCC unroll 8
      for (int32_t word = 0; word < kDescriptorWords; ++word) {
        const auto own = hn::LoadU(d, by_word[word] + v * kLanes<uint32_t>);
        distance = hn::Add(distance, hn::PopulationCount(hn::Xor(own, hn::Set(d, map[word]))));
      }
      const auto match = hn::Or(hn::ShiftLeft<kMatchIndexBits>(distance), hn::Set(d, entry));
      second[v] = hn::Min(second[v], hn::Max(best[v], match));
      best[v] = hn::Min(best[v], match);
    }
  }
  for (int32_t v = 0; v < kVectors; ++v) {
    hn::StoreU(best[v], d, &found.best[v * kLanes<uint32_t>]);
    hn::StoreU(second[v], d, &found.second[v * kLanes<uint32_t>]);
  }
}
#else
// Without an instruction that counts bits, a table gives what each nibble of a descriptor adds to
// its distance from all the queries. Bytes saturate, so the few that come near are counted exactly.
inline void search_map(const uint32_t* map, uint32_t entries, const uint32_t* queries,
                       Matches& found) {
  const hn::CappedTag<uint8_t, kQueries> d;
  constexpr auto kStep = static_cast<int32_t>(hn::MaxLanes(d));
  constexpr int32_t kBytes = 4 * kDescriptorWords;
  constexpr uint64_t kBitsInNibble = 0x4332322132212110;
  alignas(64) uint8_t table[2 * kBytes][16][kQueries];
  for (int32_t place = 0; place < 2 * kBytes; ++place) {
    for (int32_t query = 0; query < kQueries; ++query) {
      const uint32_t own = queries[query * kDescriptorWords + place / 8] >> 4 * (place % 8) & 15U;
      for (uint32_t nibble = 0; nibble < 16; ++nibble)
        table[place][nibble][query] = kBitsInNibble >> 4 * (own ^ nibble) & 15U;
    }
  }
  alignas(64) std::array<uint8_t, kQueries> bounds;
  bounds.fill(UINT8_MAX);
  for (uint32_t entry = 0; entry < entries; ++entry, map += kDescriptorWords) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(map);
    for (int32_t first = 0; first < kQueries; first += kStep) {
      auto low = hn::Zero(d);
      auto high = hn::Zero(d);
#pragma GCC unroll 32
      for (int32_t i = 0; i < kBytes; ++i) {
        low = hn::Add(low, hn::Load(d, table[2 * i][bytes[i] & 15U] + first));
        high = hn::Add(high, hn::Load(d, table[2 * i + 1][bytes[i] >> 4U] + first));
      }
      const auto is_far = hn::Gt(hn::SaturatedAdd(low, high), hn::Load(d, &bounds[first]));
      if (HWY_LIKELY(hn::AllTrue(d, is_far))) continue;
      for_each_lane(d, hn::Not(is_far), [&](int32_t lane) HWY_ATTR {
        const int32_t query = first + lane;
        uint32_t distance = 0;
        for (int32_t word = 0; word < kDescriptorWords; ++word)
          distance += std::popcount(map[word] ^ queries[query * kDescriptorWords + word]);
        keep_two_least(distance << kMatchIndexBits | entry, found.best[query], found.second[query]);
        // A later entry must be nearer to count.
        bounds[query] = std::clamp(found.second[query] >> kMatchIndexBits, 1U, 256U) - 1;
      });
    }
  }
}
#endif

inline void hamming(const uint32_t* map, uint32_t entries, const uint32_t* queries, uint32_t count,
                    uint32_t* nearest) {
  std::array<uint32_t, kQueries * kDescriptorWords> padded{};
  std::copy_n(queries, count * kDescriptorWords, padded.begin());
  Matches found;
  search_map(map, entries, padded.data(), found);
  for (uint32_t i = 0; i < count; ++i) write_match(found.best[i], found.second[i], nearest + 3 * i);
}

inline void count_inliers(const float* pairs, uint32_t count, float tolerance, Hypotheses& all) {
  const Widest<float> d;
  const hn::RebindToUnsigned<decltype(d)> whole;
  for (uint32_t first = 0; first < kHypothesesPerGroup; first += kLanes<float>) {
    auto inliers = hn::Zero(whole);
    for (const float* pair = pairs; pair != pairs + 4 * count; pair += 4) {
      const auto row = [&](int32_t term) HWY_ATTR {
        return hn::MulAdd(hn::LoadU(d, all.terms[term] + first), hn::Set(d, pair[0]),
                          hn::MulAdd(hn::LoadU(d, all.terms[term + 1] + first), hn::Set(d, pair[1]),
                                     hn::LoadU(d, all.terms[term + 2] + first)));
      };
      const auto depth = row(6);
      const auto across = hn::NegMulAdd(depth, hn::Set(d, pair[2]), row(0));
      const auto down = hn::NegMulAdd(depth, hn::Set(d, pair[3]), row(3));
      // It is negative behind the camera.
      const auto allowed =
          hn::Mul(hn::Mul(depth, hn::Abs(depth)), hn::Set(d, tolerance * tolerance));
      const auto agrees = hn::Lt(hn::MulAdd(across, across, hn::Mul(down, down)), allowed);
      inliers = hn::Sub(inliers, hn::BitCast(whole, hn::VecFromMask(d, agrees)));
    }
    hn::StoreU(inliers, whole, all.inliers + first);
  }
}
