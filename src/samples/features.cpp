#include <array>
#include <bit>
#include <cmath>

#include "samples/bytes.hpp"
#include "samples/vision.hpp"

namespace ct::samples {
namespace {

constexpr int kTile = 96;
constexpr int kCornerThreshold = 25;

using Words = std::vector<std::uint32_t>;

Sample tiles_sample(Rng& rng) {
  Rng shared(1);
  const Picture image = draw_picture(150, 110, shared);
  // Eighths, so that no rounding comes before the pixel's own. Half the views only shift.
  const auto eighths = [&](int least, int most) {
    return (least + static_cast<int>(rng.below(most - least + 1))) / 8.0;
  };
  std::array<double, 6> view{1, 0, 8 * eighths(-20, 70), 0, 1, 8 * eighths(-20, 30)};
  if (rng.below(2) == 0)
    view = {eighths(6, 10), eighths(-3, 3), eighths(-99, 500),
            eighths(-3, 3), eighths(6, 10), 0.375};
  std::vector<std::uint8_t> tile;
  for (int y = 0; y < kTile; ++y) {
    for (int x = 0; x < kTile; ++x) {
      const double across = view[0] * x + view[1] * y + view[2];
      const double down = view[3] * x + view[4] * y + view[5];
      const auto left = static_cast<int>(std::floor(across));
      const auto top = static_cast<int>(std::floor(down));
      const auto row = [&](int at) {
        return image.at(left, at) + (across - left) * (image.at(left + 1, at) - image.at(left, at));
      };
      tile.push_back(std::lround(row(top) + (down - top) * (row(top + 1) - row(top))));
    }
  }
  std::vector<std::int32_t> fixed(view.size());
  std::ranges::transform(view, fixed.begin(),
                         [](double term) { return std::lround(term * 65536); });
  return {to_bytes(std::vector{image.height, image.width}), to_bytes(image.pixels), to_bytes(fixed),
          to_bytes(tile)};
}

// The greatest threshold at which it is a corner; negative if there is none.
int corner_score(const Picture& tile, int x, int y) {
  constexpr std::array kAcross{0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
  constexpr std::array kDown{-3, -3, -2, -1, 0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3};
  std::array<int, 16 + 8> ring{};
  for (std::size_t i = 0; i < ring.size(); ++i)
    ring[i] = tile.at(x + kAcross[i % 16], y + kDown[i % 16]) - tile.at(x, y);
  int score = -1;
  for (const int* arc = ring.data(); arc != ring.data() + 16; ++arc) {
    const auto [darkest, brightest] = std::minmax_element(arc, arc + 9);
    score = std::max({score, *darkest - 1, -*brightest - 1});
  }
  return score;
}

Words corners_of(const Picture& tile) {
  Words corners;
  for (int cell = 0; cell < 16; ++cell) {
    Words found{0, 0};
    for (int i = 0; i < 256; ++i) {
      const int x = 16 + cell % 4 * 16 + i % 16;
      const int y = 16 + cell / 4 * 16 + i / 16;
      const int score = corner_score(tile, x, y);
      bool is_peak = score >= kCornerThreshold;
      for (int k = 0; k < 9 && is_peak; ++k)
        is_peak = k == 4 || score > corner_score(tile, x + k % 3 - 1, y + k / 3 - 1);
      if (is_peak) found.push_back(score * 65536 + y * 256 + x);
    }
    std::ranges::sort(found, std::greater());
    corners.insert(corners.end(), {found[0], found[1]});
  }
  return corners;
}

int box_at_test_point(const Picture& tile, std::uint32_t corner, std::uint32_t point) {
  std::uint32_t hash = point + 1024;
  hash = (hash ^ hash >> 16U) * 0x7feb352dU;
  hash = (hash ^ hash >> 15U) * 0x846ca68bU;
  const auto bytes = std::bit_cast<std::array<std::uint8_t, 4>>(hash ^ hash >> 16U);
  const int x = static_cast<int>(corner % 256) + (bytes[0] + bytes[1]) * 27 / 512 - 13;
  const int y = static_cast<int>(corner / 256 % 256) + (bytes[2] + bytes[3]) * 27 / 512 - 13;
  int sum = 0;
  for (int i = 0; i < 25; ++i) sum += tile.at(x + i % 5 - 2, y + i / 5 - 2);
  return sum;
}

Sample brief_sample(Rng& rng) {
  const Picture tile = draw_picture(kTile, kTile, rng);
  Words corners{16 * 256 + 16, 79 * 256 + 79, 0};
  while (corners.size() < 32) corners.push_back((16 + rng.below(64)) * 256 + 16 + rng.below(64));
  Words descriptors(corners.size() * 8);
  for (std::uint32_t i = 0; i < corners.size() * 256; ++i) {
    const std::uint32_t corner = corners[i / 256];
    if (corner != 0 && box_at_test_point(tile, corner, i % 256 * 2) <
                           box_at_test_point(tile, corner, i % 256 * 2 + 1)) {
      descriptors[i / 32] |= 1U << i % 32;
    }
  }
  return {to_bytes(tile.pixels), to_bytes(corners), to_bytes(descriptors)};
}

// Queries are entries with some bits flipped. The map repeats some entries, to make ties.
Sample hamming_sample(Rng& rng) {
  constexpr std::size_t kEntries = 501;
  Rng shared(2);
  Words map(kEntries * 8);
  for (std::size_t i = 0; i < map.size(); ++i) map[i] = i < 3200 ? shared.next() : map[i - 3200];
  Words queries;
  Words nearest;
  while (queries.size() < std::size_t{32} * 8) {
    const std::uint32_t* source = &map[8 * rng.below(kEntries)];
    Words query(source, source + 8);
    for (std::uint64_t flips = rng.below(200); flips > 0; --flips)
      query[rng.below(8)] ^= 1U << rng.below(32);
    std::vector<std::pair<std::uint32_t, std::uint32_t>> ranked(kEntries);
    for (std::uint32_t i = 0; i < map.size(); ++i)
      ranked[i / 8] = {ranked[i / 8].first + std::popcount(map[i] ^ query[i % 8]), i / 8};
    std::ranges::partial_sort(ranked, ranked.begin() + 2);
    queries.insert(queries.end(), query.begin(), query.end());
    nearest.insert(nearest.end(), {ranked[0].second, ranked[0].first, ranked[1].first});
  }
  return {to_bytes(map), to_bytes(queries), to_bytes(nearest)};
}

// Four pairs in five fit one model exactly, and the rest lie far from it, so any seed finds it.
Sample homography_sample(Rng& rng) {
  constexpr std::uint32_t kPairs = 150;
  const std::vector<float> model{1.25F, 0.5F, 40, -0.125F, 0.75F, 300, 0, 0, 1};
  Rng shared(3);
  std::vector<float> pairs;
  for (std::uint32_t i = 0; i < kPairs; ++i) {
    const auto x = static_cast<float>(shared.below(700));
    const auto y = static_cast<float>(shared.below(700));
    const auto miss = static_cast<float>(i % 5 == 0 ? 50 + shared.below(500) : 0);
    pairs.insert(pairs.end(), {x, y, model[0] * x + model[1] * y + model[2] + miss,
                               model[3] * x + model[4] * y + model[5] - miss});
  }
  return {to_bytes(pairs), scalar_bytes(0.5F), scalar_bytes(static_cast<std::uint32_t>(rng.next())),
          to_bytes(model), scalar_bytes(kPairs / 5 * 4)};
}

}  // namespace

std::optional<Sample> feature_sample(std::string_view kernel, Rng& rng) {
  if (kernel == "tiles") return tiles_sample(rng);
  if (kernel == "brief") return brief_sample(rng);
  if (kernel == "hamming") return hamming_sample(rng);
  if (kernel == "homography") return homography_sample(rng);
  if (kernel != "fast") return std::nullopt;
  const Picture tile = draw_picture(kTile, kTile, rng);
  return Sample{scalar_bytes(std::uint8_t{kCornerThreshold}), to_bytes(tile.pixels),
                to_bytes(corners_of(tile))};
}

}  // namespace ct::samples
