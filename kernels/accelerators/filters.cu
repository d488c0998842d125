// The 3×3 Gaussian and Sobel filters on a frame. Beyond an edge, the nearest pixel repeats.
#include <cotenant/kernel.h>

constexpr uint32_t kFrameSide = 128;

// A pixel's neighbours, row by row.
struct FrameWindow {
  int32_t at[3][3];
};

COTENANT_FUNCTION FrameWindow frame_window(const uint8_t* image, uint32_t pixel) {
  const uint32_t y = pixel / kFrameSide;
  const uint32_t x = pixel % kFrameSide;
  const uint32_t rows[3] = {y == 0 ? y : y - 1, y, y == kFrameSide - 1 ? y : y + 1};
  const uint32_t columns[3] = {x == 0 ? x : x - 1, x, x == kFrameSide - 1 ? x : x + 1};
  FrameWindow window{};
  for (uint32_t i = 0; i < 9; ++i) {
    window.at[i / 3][i % 3] = image[rows[i / 3] * kFrameSide + columns[i % 3]];
  }
  return window;
}

COTENANT_FUNCTION int32_t frame_row(const FrameWindow& window, uint32_t row) {
  return window.at[row][0] + 2 * window.at[row][1] + window.at[row][2];
}

COTENANT_FUNCTION int32_t frame_column(const FrameWindow& window, uint32_t column) {
  return window.at[0][column] + 2 * window.at[1][column] + window.at[2][column];
}

COTENANT_KERNEL(gaussian, "in u8 image[128][128], out u8 result[128][128]") {
  const uint8_t* image = COTENANT_ARG(const uint8_t, 0);
  uint8_t* result = COTENANT_ARG(uint8_t, 1);
  COTENANT_FOR_EACH(i, kFrameSide * kFrameSide) {
    const FrameWindow window = frame_window(image, i);
    result[i] = (frame_row(window, 0) + 2 * frame_row(window, 1) + frame_row(window, 2) + 8) / 16;
  }
}

COTENANT_KERNEL(sobel, "in u8 image[128][128], out u8 result[128][128]") {
  const uint8_t* image = COTENANT_ARG(const uint8_t, 0);
  uint8_t* result = COTENANT_ARG(uint8_t, 1);
  COTENANT_FOR_EACH(i, kFrameSide * kFrameSide) {
    const FrameWindow window = frame_window(image, i);
    const int32_t across = frame_column(window, 2) - frame_column(window, 0);
    const int32_t down = frame_row(window, 2) - frame_row(window, 0);
    const int32_t gradient = (across < 0 ? -across : across) + (down < 0 ? -down : down);
    result[i] = gradient < 255 ? gradient : 255;
  }
}
