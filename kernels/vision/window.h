// The 3×3 filters as a GPU runs them, a thread to a pixel. Beyond an edge, the nearest pixel
// repeats.
#pragma once

#include "geometry.h"

#ifdef __CUDACC__
struct WindowSums {
  int32_t blurred, across, down;

  __device__ int32_t gradient() const { return abs(across) + abs(down); }
};

COTENANT_FUNCTION WindowSums window_sums(const uint8_t* image, FrameShape shape, int32_t x,
                                         int32_t y) {
  WindowSums sums{};
#pragma unroll
  for (int32_t i = 0; i < 9; ++i) {
    const int32_t right = i % 3 - 1;
    const int32_t below = i / 3 - 1;
    const int32_t pixel = image[clamp_index(y + below, shape.height) * shape.width +
                                clamp_index(x + right, shape.width)];
    const int32_t weighted = pixel * (right == 0 ? 2 : 1) * (below == 0 ? 2 : 1);
    sums = {sums.blurred + weighted, sums.across + right * weighted, sums.down + below * weighted};
  }
  return sums;
}

COTENANT_FUNCTION void window_blur(const uint8_t* image, FrameShape shape, uint8_t* result) {
  COTENANT_FOR_EACH(i, shape.height * shape.width) {
    const auto pixel = static_cast<int32_t>(i);
    result[i] =
        (window_sums(image, shape, pixel % shape.width, pixel / shape.width).blurred + 8) / 16;
  }
}

COTENANT_FUNCTION void window_gradient(const uint8_t* image, FrameShape shape, uint8_t* result) {
  COTENANT_FOR_EACH(i, shape.height * shape.width) {
    const auto pixel = static_cast<int32_t>(i);
    result[i] =
        min(window_sums(image, shape, pixel % shape.width, pixel / shape.width).gradient(), 255);
  }
}
#endif
