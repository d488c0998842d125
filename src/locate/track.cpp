#include <algorithm>

#include "locate/flight.hpp"

namespace ct::locate {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour kOutlineColour{86, 180, 233};
constexpr Colour kTrackColour{255, 200, 0};
constexpr Colour kStartColour{0, 200, 120};
constexpr Colour kStopColour{230, 60, 30};

// More would hide the map.
constexpr std::size_t kMostOutlines = 12;

class Canvas {
 public:
  explicit Canvas(const GreyImage& map)
      : width_(map.width), height_(map.height), pen_(std::max(width_, height_) / 800.0 + 0.5) {
    colours_.reserve(3 * map.pixels.size());
    for (const char shade : map.pixels) colours_.append(3, shade);
  }

  void dot(Point centre, double pens, Colour colour) {
    const double radius = std::max(pens * pen_, 0.75);
    const auto span = [&](double middle, std::uint32_t side) {
      return std::pair<std::int64_t, std::int64_t>(
          std::clamp<double>(std::ceil(middle - radius), 0, side),
          std::clamp<double>(std::floor(middle + radius) + 1, 0, side));
    };
    const auto [left, right] = span(centre.x, width_);
    const auto [top, bottom] = span(centre.y, height_);
    for (std::int64_t y = top; y < bottom; ++y) {
      for (std::int64_t x = left; x < right; ++x) {
        if (std::hypot(x - centre.x, y - centre.y) <= radius)
          std::ranges::copy(colour, &colours_[static_cast<std::size_t>(3 * (y * width_ + x))]);
      }
    }
  }

  void line(Point from, Point to, double pens, Colour colour) {
    const double length =
        std::min(std::hypot(to.x - from.x, to.y - from.y), 4.0 * (width_ + height_));
    const int steps = static_cast<int>(length / std::max(pens * pen_ / 2, 0.5)) + 1;
    for (int step = 0; step <= steps; ++step) {
      const double share = static_cast<double>(step) / steps;
      dot({from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)}, pens, colour);
    }
  }

  Result<std::string> finish() const { return to_png(width_, height_, colours_); }

 private:
  std::uint32_t width_;
  std::uint32_t height_;
  double pen_;
  std::string colours_;
};

void draw_outline(const Sighting& sighting, Canvas& canvas) {
  const double right = sighting.width - 1;
  const double bottom = sighting.height - 1;
  const std::array<Point, 4> corners{{{0, 0}, {right, 0}, {right, bottom}, {0, bottom}}};
  const Homography& model = sighting.fit->model;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Point next = corners[(i + 1) % corners.size()];
    if (model.depth_at(corners[i]) > 0 && model.depth_at(next) > 0)
      canvas.line(model(corners[i]), model(next), 0.5, kOutlineColour);
  }
}

}  // namespace

Result<std::string> draw_track(const GreyImage& map, std::span<const Sighting> sightings) {
  Canvas canvas(map);
  std::vector<const Sighting*> found;
  for (const Sighting& sighting : sightings) {
    if (sighting.fit) found.push_back(&sighting);
  }
  for (std::size_t i = 0; i < found.size(); i += (found.size() + kMostOutlines - 1) / kMostOutlines)
    draw_outline(*found[i], canvas);
  for (std::size_t i = 0; i < found.size(); ++i) {
    canvas.dot(found[i]->centre(), 2, kTrackColour);
    if (i > 0) canvas.line(found[i - 1]->centre(), found[i]->centre(), 1, kTrackColour);
  }
  if (!found.empty()) {
    canvas.dot(found.back()->centre(), 4, kStopColour);
    canvas.dot(found.front()->centre(), 4, kStartColour);
  }
  return canvas.finish();
}

}  // namespace ct::locate
