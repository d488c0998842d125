#include "locate/tiling.hpp"

#include <algorithm>

#include "kernels/vision/geometry.h"

namespace ct::locate {
namespace {

constexpr double kFixedOne = 65536;
constexpr double kEdgeMargin = 4;

std::int32_t to_fixed(double value) {
  return static_cast<std::int32_t>(
      std::clamp<double>(std::round(value * kFixedOne), INT32_MIN, INT32_MAX));
}

}  // namespace

Tiling::Tiling(std::uint32_t width, std::uint32_t height, const Linear& steps, std::size_t most)
    : width_(width), height_(height) {
  const Linear back = steps.inverse();
  const auto cores_along = [&](double from_x, double from_y) {
    const double extent = std::abs(from_x) * width_ + std::abs(from_y) * height_;
    return static_cast<int>(std::ceil(extent / kCoreSide - 1e-9));
  };
  const int columns = cores_along(back.xx, back.xy);
  const int rows = cores_along(back.yx, back.yy);
  // A whole pixel, so that an upright tile is a plain copy.
  const Point middle{std::floor(width_ / 2), std::floor(height_ / 2)};
  const double reach = kCoreSide * steps.scale() / 2;
  std::vector<View> all;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const Point core{(column - columns / 2.0) * kCoreSide, (row - rows / 2.0) * kCoreSide};
      const Point centre = steps({core.x + kCoreSide / 2.0, core.y + kCoreSide / 2.0});
      if (!contains({middle.x + centre.x, middle.y + centre.y}, -reach)) continue;
      const Point origin = steps({core.x - kTileMargin, core.y - kTileMargin});
      all.push_back({to_fixed(steps.xx), to_fixed(steps.xy), to_fixed(middle.x + origin.x),
                     to_fixed(steps.yx), to_fixed(steps.yy), to_fixed(middle.y + origin.y)});
    }
  }
  if (all.size() <= most) {
    views_ = std::move(all);
    return;
  }
  // One from each stretch, at a place that does not fall into step with the rows.
  for (std::size_t i = 0; i < most; ++i) {
    const std::size_t first = i * all.size() / most;
    views_.push_back(all[first + mix_bits(i) % ((i + 1) * all.size() / most - first)]);
  }
}

bool Tiling::contains(Point point, double margin) const {
  return point.x >= margin && point.y >= margin && point.x <= width_ - 1 - margin &&
         point.y <= height_ - 1 - margin;
}

std::optional<Point> Tiling::place(std::size_t index, std::uint32_t corner) const {
  if (corner == 0) return std::nullopt;
  const View& view = views_[index / kTileCorners];
  const double x = corner_x(corner);
  const double y = corner_y(corner);
  const Point point{(view[0] * x + view[1] * y + view[2]) / kFixedOne,
                    (view[3] * x + view[4] * y + view[5]) / kFixedOne};
  return contains(point, kEdgeMargin) ? std::optional(point) : std::nullopt;
}

}  // namespace ct::locate
