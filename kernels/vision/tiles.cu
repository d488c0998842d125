// Cuts tiles from an image, each through an affine view, with bilinear sampling. A view's six
// numbers have 16 bits of fraction: pixel (x, y) shows the image at (v0 x + v1 y + v2, v3 x + v4 y
// + v5).
#include "geometry.h"

constexpr int32_t kViewOne = 1 << 16;

// To 8 bits of fraction, and within the image.
COTENANT_FUNCTION int32_t tiles_place(const int32_t* row, int32_t x, int32_t y, int32_t side) {
  const int64_t place = (int64_t{row[0]} * x + int64_t{row[1]} * y + row[2]) >> 8;
  const int64_t last = int64_t{side - 1} * 256;
  return static_cast<int32_t>(place < 0 ? 0 : place < last ? place : last);
}

COTENANT_FUNCTION uint8_t tiles_sample(const uint8_t* image, FrameShape shape, int32_t x,
                                       int32_t y) {
  const int32_t right = x & 255;
  const int32_t down = y & 255;
  const uint8_t* upper = image + (y >> 8) * shape.width + (x >> 8);
  const uint8_t* lower = down == 0 ? upper : upper + shape.width;
  const int32_t next = right == 0 ? 0 : 1;
  const int32_t sum = (upper[0] * (256 - right) + upper[next] * right) * (256 - down) +
                      (lower[0] * (256 - right) + lower[next] * right) * down;
  return (sum + kViewOne / 2) >> 16;
}

#ifndef __CUDACC__
// For a view that only shifts by whole pixels.
static void tiles_copy(const uint8_t* image, FrameShape shape, int32_t left, int32_t top,
                       uint8_t* tile) {
  for (int32_t y = 0; y < kTileSide; ++y, tile += kTileSide) {
    const uint8_t* row = image + clamp_index(top + y, shape.height) * shape.width;
    if (left >= 0 && left + kTileSide <= shape.width) {
      __builtin_memcpy(tile, row + left, kTileSide);
      continue;
    }
    for (int32_t x = 0; x < kTileSide; ++x) tile[x] = row[clamp_index(left + x, shape.width)];
  }
}
#endif

COTENANT_KERNEL(tiles,
                "const u32 shape[2], const u8 image[], in i32 view[6], out u8 tile[96][96]") {
  constexpr int32_t kMaxSide = 32767;
  const FrameShape shape = *COTENANT_ARG(const FrameShape, 0);
  if (const int32_t failure = check_frame_shape(shape, COTENANT_COUNT(1), 1U << 30U))
    COTENANT_FAIL(failure);
  if (shape.height > kMaxSide || shape.width > kMaxSide) COTENANT_FAIL(kTooLong);
  const uint8_t* image = COTENANT_ARG(const uint8_t, 1);
  uint8_t* tile = COTENANT_ARG(uint8_t, 3);
  int32_t view[6];
  for (int32_t i = 0; i < 6; ++i) view[i] = COTENANT_ARG(const int32_t, 2)[i];
#ifndef __CUDACC__
  if (view[0] == kViewOne && view[4] == kViewOne && (view[1] | view[3]) == 0 &&
      (view[2] | view[5]) % kViewOne == 0) {
    return tiles_copy(image, shape, view[2] / kViewOne, view[5] / kViewOne, tile);
  }
#endif
  COTENANT_FOR_EACH(i, kTilePixels) {
    const int32_t x = static_cast<int32_t>(i) % kTileSide;
    const int32_t y = static_cast<int32_t>(i) / kTileSide;
    tile[i] = tiles_sample(image, shape, tiles_place(view, x, y, shape.width),
                           tiles_place(view + 3, x, y, shape.height));
  }
}
