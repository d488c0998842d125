// From RANSAC's rough models to one that fits all its inliers.
#pragma once

#include <span>

#include "locate/plane.hpp"

namespace ct::locate {

// In map pixels: how far from its place a pair may lie and still agree.
inline constexpr double kTolerance = 3;

struct Fit {
  Homography model;
  std::uint32_t inliers = 0;
};

// By least squares, again and again as the inliers change. It only turns, scales and shifts, unless
// a full homography fits clearly better: with few pairs, that would bend to their errors.
Fit refine(std::span<const Pair> pairs, const Homography& rough);

}  // namespace ct::locate
