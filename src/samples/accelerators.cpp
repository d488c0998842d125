#include "samples/accelerators.hpp"

#include <array>
#include <cstdlib>

#include "samples/bytes.hpp"

namespace ct::samples {
namespace {

constexpr int kFrameSide = 128;

using Frame = std::vector<std::uint8_t>;
using Taps = std::array<int, 9>;

std::vector<std::uint32_t> any_words(std::size_t count, Rng& rng) {
  std::vector<std::uint32_t> words(count);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(rng.next());
  return words;
}

Sample vadd_sample(Rng& rng) {
  const std::vector<std::uint32_t> a = any_words(1024, rng);
  const std::vector<std::uint32_t> b = any_words(a.size(), rng);
  std::vector<std::uint32_t> sum(a.size());
  std::ranges::transform(a, b, sum.begin(), std::plus{});
  return {to_bytes(a), to_bytes(b), to_bytes(sum)};
}

// As a sum of outer products.
Sample matmul_sample(Rng& rng) {
  constexpr std::size_t kOrder = 32;
  const std::vector<std::uint32_t> a = any_words(kOrder * kOrder, rng);
  const std::vector<std::uint32_t> b = any_words(a.size(), rng);
  std::vector<std::uint32_t> product(a.size());
  for (std::size_t k = 0; k < kOrder; ++k) {
    for (std::size_t row = 0; row < kOrder; ++row) {
      for (std::size_t column = 0; column < kOrder; ++column)
        product[row * kOrder + column] += a[row * kOrder + k] * b[k * kOrder + column];
    }
  }
  return {to_bytes(a), to_bytes(b), to_bytes(product)};
}

// Noisy squares. On noise alone, nearly every gradient would be cut to 255.
Frame draw_frame(Rng& rng) {
  constexpr std::size_t kSquare = 9;
  const std::vector<std::uint32_t> shades = any_words(256, rng);
  Frame frame(std::size_t{kFrameSide} * kFrameSide);
  for (std::size_t i = 0; i < frame.size(); ++i) {
    const std::size_t square = i / kFrameSide / kSquare * 16 + i % kFrameSide / kSquare;
    frame[i] = static_cast<std::uint8_t>(shades[square] % 225 + rng.below(32));
  }
  return frame;
}

int correlate(const Frame& frame, int pixel, const Taps& taps) {
  int sum = 0;
  for (int tap = 0; tap < 9; ++tap) {
    const int y = std::clamp(pixel / kFrameSide + tap / 3 - 1, 0, kFrameSide - 1);
    const int x = std::clamp(pixel % kFrameSide + tap % 3 - 1, 0, kFrameSide - 1);
    sum += taps[tap] * frame[y * kFrameSide + x];
  }
  return sum;
}

int blurred(const Frame& frame, int pixel) {
  return (correlate(frame, pixel, {1, 2, 1, 2, 4, 2, 1, 2, 1}) + 8) / 16;
}

int edge_strength(const Frame& frame, int pixel) {
  return std::min(255, std::abs(correlate(frame, pixel, {-1, 0, 1, -2, 0, 2, -1, 0, 1})) +
                           std::abs(correlate(frame, pixel, {-1, -2, -1, 0, 0, 0, 1, 2, 1})));
}

Sample filter_sample(int (*filter)(const Frame&, int), Rng& rng) {
  const Frame frame = draw_frame(rng);
  Frame result(frame.size());
  for (int pixel = 0; pixel < kFrameSide * kFrameSide; ++pixel)
    result[pixel] = static_cast<std::uint8_t>(filter(frame, pixel));
  return {to_bytes(frame), to_bytes(result)};
}

}  // namespace

std::span<const std::string_view> accelerator_kernels() {
  static constexpr std::string_view kNames[] = {"vadd", "matmul", "gaussian", "sobel"};
  return kNames;
}

std::optional<Sample> accelerator_sample(std::string_view kernel, Rng& rng) {
  if (kernel == "vadd") return vadd_sample(rng);
  if (kernel == "matmul") return matmul_sample(rng);
  if (kernel == "gaussian") return filter_sample(blurred, rng);
  if (kernel == "sobel") return filter_sample(edge_strength, rng);
  return std::nullopt;
}

}  // namespace ct::samples
