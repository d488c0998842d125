// The shapes that the vision kernels agree on, on every device.
#pragma once

#include "../common.h"

// Corners are sought in a tile's core, so that each one's patch lies within the tile.
constexpr int32_t kTileSide = 96;
constexpr int32_t kTileMargin = 16;
constexpr int32_t kCoreSide = kTileSide - 2 * kTileMargin;
constexpr int32_t kTilePixels = kTileSide * kTileSide;

// The core is 4×4 cells, each of which keeps its two strongest corners.
constexpr int32_t kCellSide = 16;
constexpr int32_t kCellsAcross = kCoreSide / kCellSide;
constexpr int32_t kTileCorners = 2 * kCellsAcross * kCellsAcross;

constexpr int32_t kDescriptorWords = 8;
constexpr int32_t kDescriptorBits = 32 * kDescriptorWords;

// A match is one word, with its distance above its index, so that the least is the best.
constexpr uint32_t kMatchIndexBits = 23;
constexpr uint32_t kNoMatch = ~0U;

// What `ridges` writes.
constexpr uint8_t kWeakEdge = 128;
constexpr uint8_t kStrongEdge = 255;

// tan 22.5°, with 15 bits of fraction: where one direction of an edge gives way to the next.
constexpr int16_t kTanOfEighth = 13573;

constexpr uint32_t kHypothesesPerGroup = 256;

// Homographies, with each of their nine terms in a row of its own.
struct Hypotheses {
  float terms[9][kHypothesesPerGroup];
  uint32_t inliers[kHypothesesPerGroup];
};

struct FrameShape {
  int32_t height;
  int32_t width;
};

// Whether an argument's height and width describe `pixels`, of which there are not over `most`.
COTENANT_FUNCTION int32_t check_frame_shape(FrameShape shape, uint64_t pixels, uint64_t most) {
  if (pixels > most) return kTooLong;
  const bool fits = shape.height > 0 && shape.width > 0 &&
                    static_cast<uint64_t>(shape.height) * shape.width == pixels;
  return fits ? 0 : kBadShape;
}

// A frame is one group, which cannot be interrupted.
constexpr uint64_t kMaxFramePixels = 1U << 26U;

COTENANT_FUNCTION int32_t clamp_index(int32_t index, int32_t count) {
  return index < 0 ? 0 : index < count ? index : count - 1;
}

// Stronger corners have greater words. 0 is no corner.
COTENANT_FUNCTION uint32_t corner_word(uint32_t score, uint32_t x, uint32_t y) {
  return score << 16U | y << 8U | x;
}
COTENANT_FUNCTION int32_t corner_x(uint32_t corner) { return corner & 0xffU; }
COTENANT_FUNCTION int32_t corner_y(uint32_t corner) { return corner >> 8U & 0xffU; }

COTENANT_FUNCTION bool is_in_core(int32_t place) {
  return place >= kTileMargin && place < kTileMargin + kCoreSide;
}

// From a pixel of a tile to one of the 16 on the circle around it, clockwise from the top.
COTENANT_FUNCTION constexpr int32_t ring_offset(uint32_t place) {
  constexpr uint64_t kAcross = 0x2100012345666543;  // a digit each, 3 more than the step
  const auto across = static_cast<int32_t>(kAcross >> 4 * place & 15U) - 3;
  const auto down = static_cast<int32_t>(kAcross >> 4 * ((place + 12) % 16) & 15U) - 3;
  return down * kTileSide + across;
}

// From a corner to one of the two points of each of BRIEF's tests. A coordinate is the sum of two
// random bytes, scaled to ±13: that is near the normal distribution which BRIEF's authors found
// best.
COTENANT_FUNCTION constexpr int32_t brief_offset(uint32_t point) {
  const uint32_t bytes = mix_bits(point + 1024);  // from there on, no test is idle or repeated
  const auto across = static_cast<int32_t>(((bytes & 255U) + (bytes >> 8U & 255U)) * 27 >> 9U);
  const auto down = static_cast<int32_t>(((bytes >> 16U & 255U) + (bytes >> 24U)) * 27 >> 9U);
  return (down - 13) * kTileSide + across - 13;
}

// Keeps the two least of the values that it is given.
COTENANT_FUNCTION void keep_two_least(uint32_t value, uint32_t& least, uint32_t& next) {
  const uint32_t greater = value < least ? least : value;
  least = value < least ? value : least;
  next = greater < next ? greater : next;
}

// A row of `hamming`'s result.
COTENANT_FUNCTION void write_match(uint32_t best, uint32_t second, uint32_t* row) {
  row[0] = best == kNoMatch ? kNoMatch : best & ((1U << kMatchIndexBits) - 1);
  row[1] = best == kNoMatch ? kNoMatch : best >> kMatchIndexBits;
  row[2] = second == kNoMatch ? kNoMatch : second >> kMatchIndexBits;
}
