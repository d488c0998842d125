#include "locate/fit.hpp"

#include <Eigen/Cholesky>
#include <optional>
#include <utility>
#include <vector>

namespace ct::locate {
namespace {

constexpr int kMostRounds = 10;

// In squared pixels: what four more parameters must save. That is several pairs' worth.
constexpr double kPriceOfPerspective = 4 * kTolerance * kTolerance;

double squared_miss(const Homography& model, const Pair& pair) {
  if (!(model.depth_at({pair.x, pair.y}) > 0)) return INFINITY;
  const Point image = model({pair.x, pair.y});
  return (image.x - pair.map_x) * (image.x - pair.map_x) +
         (image.y - pair.map_y) * (image.y - pair.map_y);
}

std::vector<Pair> agreeing(std::span<const Pair> pairs, const Homography& model, double tolerance) {
  std::vector<Pair> kept;
  for (const Pair& pair : pairs) {
    if (squared_miss(model, pair) < tolerance * tolerance) kept.push_back(pair);
  }
  return kept;
}

double capped_misses(std::span<const Pair> pairs, const Homography& model) {
  double sum = 0;
  for (const Pair& pair : pairs)
    sum += std::min(kTolerance * kTolerance, squared_miss(model, pair));
  return sum;
}

struct Means {
  Point own;
  Point map;
};

Means means_of(std::span<const Pair> pairs) {
  Means means;
  const auto count = static_cast<double>(pairs.size());
  for (const Pair& pair : pairs) {
    means = {{means.own.x + pair.x / count, means.own.y + pair.y / count},
             {means.map.x + pair.map_x / count, means.map.y + pair.map_y / count}};
  }
  return means;
}

std::optional<Homography> fit_similarity(std::span<const Pair> pairs) {
  const auto [own, map] = means_of(pairs);
  double along = 0;
  double across = 0;
  double spread = 0;
  for (const Pair& pair : pairs) {
    const Point from{pair.x - own.x, pair.y - own.y};
    const Point to{pair.map_x - map.x, pair.map_y - map.y};
    along += from.x * to.x + from.y * to.y;
    across += from.x * to.y - from.y * to.x;
    spread += from.x * from.x + from.y * from.y;
  }
  if (spread == 0) return std::nullopt;
  const Linear turn{along / spread, -across / spread, across / spread, along / spread};
  const Point moved = turn(own);
  return Homography{
      {turn.xx, turn.xy, map.x - moved.x, turn.yx, turn.yy, map.y - moved.y, 0, 0, 1}};
}

std::optional<Homography> fit_homography(std::span<const Pair> pairs) {
  using Row = Eigen::Matrix<double, 8, 1>;
  if (pairs.size() < Row::RowsAtCompileTime) return std::nullopt;
  // About their means and in this unit, the equations are well conditioned.
  constexpr double kUnit = 256;
  const auto [own, map] = means_of(pairs);
  Eigen::Matrix<double, 8, 8> normal = Eigen::Matrix<double, 8, 8>::Zero();
  Row target = Row::Zero();
  for (const Pair& pair : pairs) {
    const double x = (pair.x - own.x) / kUnit;
    const double y = (pair.y - own.y) / kUnit;
    const double u = (pair.map_x - map.x) / kUnit;
    const double v = (pair.map_y - map.y) / kUnit;
    const Row across{x, y, 1, 0, 0, 0, -u * x, -u * y};
    const Row down{0, 0, 0, x, y, 1, -v * x, -v * y};
    normal.noalias() += across * across.transpose() + down * down.transpose();
    target += u * across + v * down;
  }
  const Row h = normal.ldlt().solve(target);
  if (!h.allFinite()) return std::nullopt;
  const Eigen::Matrix3d centred{{h[0], h[1], h[2]}, {h[3], h[4], h[5]}, {h[6], h[7], 1}};
  const Eigen::Matrix3d to_map{{kUnit, 0, map.x}, {0, kUnit, map.y}, {0, 0, 1}};
  const Eigen::Matrix3d from_frame{
      {1 / kUnit, 0, -own.x / kUnit}, {0, 1 / kUnit, -own.y / kUnit}, {0, 0, 1}};
  Homography model;
  Eigen::Map<Eigen::Matrix<double, 3, 3, Eigen::RowMajor>>(model.terms.data()) =
      to_map * centred * from_frame;
  return model;
}

// A rough model is right only near the pairs that made it, so it first reaches out further.
Homography grow(std::span<const Pair> pairs, Homography model,
                std::optional<Homography> (*fit)(std::span<const Pair>)) {
  for (const double tolerance : {2 * kTolerance, kTolerance}) {
    std::size_t before = 0;
    for (int round = 0; round < kMostRounds; ++round) {
      const std::vector<Pair> kept = agreeing(pairs, model, tolerance);
      if (std::exchange(before, kept.size()) == kept.size()) break;
      model = fit(kept).value_or(model);
    }
  }
  return model;
}

}  // namespace

Fit refine(std::span<const Pair> pairs, const Homography& rough) {
  const Homography plain = grow(pairs, rough, fit_similarity);
  const Homography full = grow(pairs, rough, fit_homography);
  const bool needs_perspective =
      capped_misses(pairs, full) + kPriceOfPerspective < capped_misses(pairs, plain);
  const Homography& model = needs_perspective ? full : plain;
  return {model, static_cast<std::uint32_t>(agreeing(pairs, model, kTolerance).size())};
}

}  // namespace ct::locate
