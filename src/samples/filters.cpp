#include <array>
#include <cmath>

#include "samples/bytes.hpp"
#include "samples/vision.hpp"

namespace ct::samples {
namespace {

constexpr std::uint32_t kLowThreshold = 80;
constexpr std::uint32_t kHighThreshold = 500;

using Taps = std::array<int, 9>;
constexpr Taps kAcross{-1, 0, 1, -2, 0, 2, -1, 0, 1};
constexpr Taps kDown{-1, -2, -1, 0, 0, 0, 1, 2, 1};

int correlate(const Picture& picture, int x, int y, const Taps& taps) {
  int sum = 0;
  for (int tap = 0; tap < 9; ++tap) sum += taps[tap] * picture.at(x + tap % 3 - 1, y + tap / 3 - 1);
  return sum;
}

int blurred(const Picture& picture, int x, int y) {
  return (correlate(picture, x, y, {1, 2, 1, 2, 4, 2, 1, 2, 1}) + 8) / 16;
}

int edge_strength(const Picture& picture, int x, int y) {
  if (x < 0 || y < 0 || x >= picture.width || y >= picture.height) return 0;
  return std::abs(correlate(picture, x, y, kAcross)) + std::abs(correlate(picture, x, y, kDown));
}

int ridge_mark(const Picture& picture, int x, int y) {
  const double across = correlate(picture, x, y, kAcross);
  const double down = correlate(picture, x, y, kDown);
  constexpr double kShallow = 13573.0 / 32768;
  const bool is_level = std::abs(down) < kShallow * std::abs(across);
  const bool is_steep = std::abs(down) > (2 + kShallow) * std::abs(across);
  const int step_x = is_level ? 1 : is_steep ? 0 : across * down < 0 ? -1 : 1;
  const int step_y = is_level ? 0 : 1;
  const int own = edge_strength(picture, x, y);
  const int next = edge_strength(picture, x + step_x, y + step_y);
  if (own <= int{kLowThreshold} || own <= edge_strength(picture, x - step_x, y - step_y) ||
      (is_level || is_steep ? own < next : own <= next)) {
    return 0;
  }
  return own > int{kHighThreshold} ? 255 : 128;
}

Picture filtered(const Picture& picture, int (*filter)(const Picture&, int, int)) {
  Picture result = picture;
  for (int i = 0; i < picture.width * picture.height; ++i)
    result.pixels[i] = std::min(filter(picture, i % picture.width, i / picture.width), 255);
  return result;
}

int grown_by_one(const Picture& marks, int x, int y) {
  for (int i = 0; i < 9 && marks.at(x, y) != 0; ++i) {
    if (marks.at(x + i % 3 - 1, y + i / 3 - 1) == 255) return 255;
  }
  return marks.at(x, y);
}

Picture joined_edges(Picture marks) {
  for (Picture before; before.pixels != marks.pixels;) {
    before = marks;
    marks = filtered(before, grown_by_one);
  }
  std::ranges::replace(marks.pixels, 128, 0);
  return marks;
}

}  // namespace

int Picture::at(int x, int y) const {
  return pixels[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
}

Picture draw_picture(int width, int height, Rng& rng) {
  constexpr int kSquare = 9;
  const std::uint64_t shades = rng.next();
  Picture picture{width, height};
  for (int i = 0; i < width * height; ++i) {
    const int square = i / width / kSquare * width + i % width / kSquare;
    picture.pixels.push_back(scramble(shades + square) % 225 + rng.below(32));
  }
  return picture;
}

std::optional<Sample> filter_sample(std::string_view kernel, Rng& rng) {
  if (kernel == "gaussian" || kernel == "sobel") {
    const Picture frame = draw_picture(128, 128, rng);
    return Sample{to_bytes(frame.pixels),
                  to_bytes(filtered(frame, kernel == "sobel" ? edge_strength : blurred).pixels)};
  }
  if (kernel != "blur" && kernel != "gradient" && kernel != "ridges" && kernel != "hysteresis")
    return std::nullopt;
  // No multiple of any vector or band.
  const Picture image = draw_picture(101, 53, rng);
  const Bytes shape = to_bytes(std::vector{image.height, image.width});
  if (kernel == "blur" || kernel == "gradient") {
    return Sample{shape, to_bytes(image.pixels),
                  to_bytes(filtered(image, kernel == "blur" ? blurred : edge_strength).pixels)};
  }
  const Picture marks = filtered(image, ridge_mark);
  if (kernel == "hysteresis")
    return Sample{shape, to_bytes(marks.pixels), to_bytes(joined_edges(marks).pixels)};
  return Sample{shape, to_bytes(std::vector{kLowThreshold, kHighThreshold}), to_bytes(image.pixels),
                to_bytes(marks.pixels)};
}

}  // namespace ct::samples
