// References for the built-in kernels that work on images of any size, or find features.
#pragma once

#include <optional>
#include <string_view>

#include "core/rng.hpp"
#include "samples/samples.hpp"

namespace ct::samples {

// Each is empty if `kernel` is none of its own.
std::optional<Sample> filter_sample(std::string_view kernel, Rng& rng);
std::optional<Sample> feature_sample(std::string_view kernel, Rng& rng);

struct Picture {
  // Beyond an edge, the nearest pixel repeats.
  int at(int x, int y) const;

  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> pixels;
};

// Noisy squares. On noise alone, nearly every gradient would be cut to 255.
Picture draw_picture(int width, int height, Rng& rng);

}  // namespace ct::samples
