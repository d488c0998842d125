#include "locate/locator.hpp"

#include <algorithm>
#include <numbers>

namespace ct::locate {
namespace {

// Of a large frame, an even spread is enough: for the answer, and for a first sight of it.
constexpr std::size_t kMostFrameTiles = 256;
constexpr std::size_t kMostSearchTiles = 24;

// BRIEF bears about 10° and a fifth of scale, either way.
constexpr int kTurns = 18;
constexpr std::array kScales{1.0, 0.7, 1.43};

// With fewer, a sight is not followed up; with more, an upright one needs no second look.
constexpr std::uint32_t kPromisingInliers = 5;
constexpr std::uint32_t kAmpleInliers = 40;

constexpr double kLeastLikeness = 0.5;

constexpr std::array<std::uint32_t, 8> kRansacSeeds{0, 1, 2, 3, 4, 5, 6, 7};

double shade_at(const GreyImage& image, Point point) {
  const auto x = static_cast<std::size_t>(std::lround(point.x));
  const auto y = static_cast<std::size_t>(std::lround(point.y));
  return static_cast<std::uint8_t>(image.pixels[y * image.width + x]);
}

// The correlation of the frame with the part of the map that it is said to show. Corners along a
// straight edge or in a pattern can agree where the pictures do not.
double likeness(const GreyImage& frame, const GreyImage& map, const Homography& model) {
  constexpr int kGrid = 32;
  constexpr double kFewestSamples = 16;
  double count = 0, own = 0, other = 0, own_squared = 0, other_squared = 0, product = 0;
  for (int row = 0; row < kGrid; ++row) {
    for (int column = 0; column < kGrid; ++column) {
      const Point from{std::floor((column + 0.5) * frame.width / kGrid),
                       std::floor((row + 0.5) * frame.height / kGrid)};
      const Point to = model(from);
      if (!(to.x >= 0 && to.y >= 0 && to.x <= map.width - 1 && to.y <= map.height - 1)) continue;
      const double a = shade_at(frame, from);
      const double b = shade_at(map, to);
      ++count;
      own += a;
      other += b;
      own_squared += a * a;
      other_squared += b * b;
      product += a * b;
    }
  }
  const double spreads =
      (count * own_squared - own * own) * (count * other_squared - other * other);
  if (count < kFewestSamples || spreads <= 0) return 0;
  return (count * product - own * other) / std::sqrt(spreads);
}

bool is_plausible(const Linear& map) {
  const double stretch = map.xx * map.xx + map.xy * map.xy + map.yx * map.yx + map.yy * map.yy;
  const double area = map.determinant();
  return area > 1.0 / 16 && area < 16 && stretch < 5 * area;
}

}  // namespace

Locator::Locator(const cotenant::Client& client, const Map& map, const Settings& settings)
    : map_(map),
      searches_(settings.searches),
      matcher_(client, map, settings),
      ransac_(client, {.depth = 1, .device = settings.device_for_the_rest()}) {
  ransac_.input("pairs")
      .constant("tolerance", static_cast<float>(kTolerance))
      .constant("seeds", kRansacSeeds)
      .stage(client.kernel("homography").with({.replicas = 1}),
             {"pairs", "tolerance", "seeds", "models", "inliers"})
      .output("models")
      .output("inliers");
}

Fit Locator::fit(const std::vector<Pair>& pairs) {
  if (pairs.size() < kPromisingInliers) return {};
  ransac_.push(pairs);
  const cotenant::Graph::Item item = ransac_.take();
  const auto inliers = item.output<std::uint32_t>(1);
  const auto best = std::ranges::max_element(inliers);
  if (*best < kPromisingInliers) return {};
  Homography rough;
  std::copy_n(&item.output<float>(0)[rough.terms.size() * (best - inliers.begin())],
              rough.terms.size(), rough.terms.begin());
  return refine(pairs, rough);
}

std::optional<Fit> Locator::try_view(const GreyImage& frame, const Linear& steps,
                                     std::size_t most_tiles) {
  const Point centre = centre_of(frame.width, frame.height);
  const auto look = [&](const Linear& through, std::size_t tiles) {
    const Fit found = fit(matcher_.match(frame, Tiling(frame.width, frame.height, through, tiles)));
    return found.model.depth_at(centre) > 0 && is_plausible(found.model.near(centre)) ? found
                                                                                      : Fit{};
  };
  Fit found = look(steps, most_tiles);
  if (found.inliers < kPromisingInliers) return std::nullopt;
  // Through what was found, the frame looks as the map does, and far more of its corners match.
  constexpr int kMostLooks = 3;
  bool is_settled = most_tiles == kMostFrameTiles && found.inliers >= kAmpleInliers &&
                    std::abs(found.model.near(centre).turn_radians()) < std::numbers::pi / kTurns;
  for (int looks = 0; looks < kMostLooks && !is_settled; ++looks) {
    const Fit closer = look(found.model.near(centre).inverse(), kMostFrameTiles);
    is_settled = closer.inliers < found.inliers * 3 / 2;
    if (closer.inliers >= found.inliers) found = closer;
  }
  if (found.inliers < kFewestInliers || likeness(frame, map_.image, found.model) < kLeastLikeness)
    return std::nullopt;
  return found;
}

std::optional<Fit> Locator::locate(const GreyImage& frame) {
  if (const auto upright = try_view(frame, {}, kMostFrameTiles); upright || !searches_)
    return upright;
  for (const double scale : kScales) {
    for (int i = scale == 1 ? 1 : 0; i < kTurns; ++i) {
      const int turns = i % 2 == 0 ? i / 2 : -(i + 1) / 2;  // the least first
      const Linear steps = Linear::turning(2 * std::numbers::pi * turns / kTurns, scale);
      if (auto found = try_view(frame, steps, kMostSearchTiles)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace ct::locate
