// Canny's detector in two stages. `ridges` marks the pixels whose gradient is above a threshold and
// greatest across the edge; `hysteresis` keeps the weak ones that are joined to a strong one.
#include "../simd/routines.hpp"
#include "window.h"

#ifdef __CUDACC__
COTENANT_FUNCTION int32_t canny_gradient(const uint8_t* image, FrameShape shape, int32_t x,
                                         int32_t y) {
  const bool is_inside = x >= 0 && x < shape.width && y >= 0 && y < shape.height;
  return is_inside ? window_sums(image, shape, x, y).gradient() : 0;
}

COTENANT_FUNCTION void canny_ridges(const uint8_t* image, FrameShape shape, uint32_t low,
                                    uint32_t high, uint8_t* marks) {
  COTENANT_FOR_EACH(i, shape.height * shape.width) {
    const int32_t x = static_cast<int32_t>(i) % shape.width;
    const int32_t y = static_cast<int32_t>(i) / shape.width;
    const WindowSums sums = window_sums(image, shape, x, y);
    const int32_t own = sums.gradient();
    marks[i] = 0;
    if (static_cast<uint32_t>(own) <= low) continue;
    const int32_t shallow = abs(sums.across) * kTanOfEighth >> 15;
    const int32_t down = abs(sums.down) <= shallow ? 0 : 1;
    const bool is_steep = abs(sums.down) > shallow + 2 * abs(sums.across);
    const int32_t right = down == 0 ? 1 : is_steep ? 0 : (sums.across ^ sums.down) < 0 ? -1 : 1;
    // Of two equal neighbours in a row or column, the first is kept.
    const int32_t tie = right == 0 || down == 0 ? 1 : 0;
    if (own > canny_gradient(image, shape, x - right, y - down) &&
        own + tie > canny_gradient(image, shape, x + right, y + down)) {
      marks[i] = static_cast<uint32_t>(own) > high ? kStrongEdge : kWeakEdge;
    }
  }
}

// Makes strong the weak pixels joined to this one. False if it had to leave some for another sweep.
COTENANT_FUNCTION bool canny_follow(volatile uint8_t* edges, FrameShape shape, int32_t pixel) {
  constexpr int32_t kDepth = 64;
  int32_t pending[kDepth];
  pending[0] = pixel;
  bool is_whole = true;
  for (int32_t count = 1; count > 0;) {
    const int32_t from = pending[--count];
    for (int32_t i = 0; i < 9; ++i) {
      const int32_t to = clamp_index(from / shape.width + i / 3 - 1, shape.height) * shape.width +
                         clamp_index(from % shape.width + i % 3 - 1, shape.width);
      if (edges[to] != kWeakEdge) continue;
      edges[to] = kStrongEdge;
      if (count < kDepth) {
        pending[count++] = to;
      } else {
        is_whole = false;
      }
    }
  }
  return is_whole;
}

COTENANT_FUNCTION void canny_hysteresis(const uint8_t* marks, FrameShape shape, uint8_t* edges) {
  const int32_t pixels = shape.height * shape.width;
  COTENANT_FOR_EACH(i, pixels) {
    edges[i] = marks[i] == 0 || marks[i] == kStrongEdge ? marks[i] : kWeakEdge;
  }
  for (bool is_whole = false; !__syncthreads_and(is_whole);) {
    is_whole = true;
    COTENANT_FOR_EACH(i, pixels) {
      if (edges[i] == kStrongEdge) is_whole &= canny_follow(edges, shape, i);
    }
  }
  COTENANT_FOR_EACH(i, pixels) {
    if (edges[i] == kWeakEdge) edges[i] = 0;
  }
}
#endif

COTENANT_KERNEL_GRID(
    ridges, 128, 256,
    "const u32 shape[2], const u32 thresholds[2], in u8 image[n], out u8 marks[n]") {
  const FrameShape shape = *COTENANT_ARG(const FrameShape, 0);
  if (const int32_t failure = check_frame_shape(shape, COTENANT_COUNT(2), kMaxFramePixels))
    COTENANT_FAIL(failure);
  const uint32_t* thresholds = COTENANT_ARG(const uint32_t, 1);
  if (thresholds[0] > thresholds[1]) COTENANT_FAIL(kBadRange);
  CPU_OR_GPU(ridges, canny_ridges)
  (COTENANT_ARG(const uint8_t, 2), shape, thresholds[0], thresholds[1], COTENANT_ARG(uint8_t, 3));
}

COTENANT_KERNEL_GRID(hysteresis, 1, 1024, "const u32 shape[2], in u8 marks[n], out u8 edges[n]") {
  const FrameShape shape = *COTENANT_ARG(const FrameShape, 0);
  if (const int32_t failure = check_frame_shape(shape, COTENANT_COUNT(1), kMaxFramePixels))
    COTENANT_FAIL(failure);
  CPU_OR_GPU(hysteresis, canny_hysteresis)
  (COTENANT_ARG(const uint8_t, 1), shape, COTENANT_ARG(uint8_t, 2));
}
