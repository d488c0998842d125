// RANSAC: of 256 homographies that a seed draws from pairs of points (x, y, x', y'), the one that
// most pairs agree with.
#include "../simd/routines.hpp"
#include "geometry.h"

struct PlanePoint {
  double x, y;
};

// Twice the area of a triangle, with a sign for its orientation.
COTENANT_FUNCTION double ransac_area(PlanePoint a, PlanePoint b, PlanePoint c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

// A camera does not mirror, and descriptors do not match across such a change of scale.
COTENANT_FUNCTION bool ransac_is_plausible(double area_ratio) {
  return area_ratio > 1.0 / 16 && area_ratio < 16;
}

// A turn, a scale and a shift. Two pairs are both right far more often than four.
COTENANT_FUNCTION bool ransac_from_two(const PlanePoint* from, const PlanePoint* to,
                                       double* model) {
  const PlanePoint own{from[1].x - from[0].x, from[1].y - from[0].y};
  const PlanePoint other{to[1].x - to[0].x, to[1].y - to[0].y};
  const double squared = own.x * own.x + own.y * own.y;
  model[0] = model[4] = (own.x * other.x + own.y * other.y) / squared;
  model[3] = (own.x * other.y - own.y * other.x) / squared;
  model[1] = -model[3];
  model[2] = to[0].x - model[0] * from[0].x - model[1] * from[0].y;
  model[5] = to[0].y - model[3] * from[0].x - model[4] * from[0].y;
  model[8] = 1;
  return ransac_is_plausible(model[0] * model[0] + model[3] * model[3]);
}

// A sum of one term for each of the first three points: its image, times the line through the other
// two, with the weight that brings the fourth point home.
COTENANT_FUNCTION bool ransac_from_four(const PlanePoint* from, const PlanePoint* to,
                                        double* model) {
  if (!ransac_is_plausible(ransac_area(to[0], to[1], to[2]) /
                           ransac_area(from[0], from[1], from[2])))
    return false;
  for (int32_t i = 0; i < 3; ++i) {
    const PlanePoint a = from[(i + 1) % 3];
    const PlanePoint b = from[(i + 2) % 3];
    const double weight =
        ransac_area(to[(i + 1) % 3], to[(i + 2) % 3], to[3]) / ransac_area(a, b, from[3]);
    if (!ransac_is_plausible(weight)) return false;
    const double line[3] = {a.y - b.y, b.x - a.x, a.x * b.y - a.y * b.x};
    const double image[3] = {to[i].x, to[i].y, 1};
    for (int32_t k = 0; k < 9; ++k) model[k] += weight * image[k / 3] * line[k % 3];
  }
  return model[8] != 0;
}

// One that cannot be is all zeros, which no pair agrees with.
COTENANT_FUNCTION void ransac_draw(const float* pairs, uint32_t count, uint32_t seed,
                                   uint32_t number, Hypotheses& all) {
  PlanePoint from[4];
  PlanePoint to[4];
  for (uint32_t i = 0; i < 4; ++i) {
    const float* pair = pairs + 4 * (mix_bits(mix_bits(seed) + 4 * number + i) % count);
    from[i] = {pair[0], pair[1]};
    to[i] = {pair[2], pair[3]};
  }
  double model[9] = {};
  const bool is_sound =
      number % 2 == 0 ? ransac_from_two(from, to, model) : ransac_from_four(from, to, model);
  for (int32_t k = 0; k < 9; ++k)
    all.terms[k][number] = is_sound ? static_cast<float>(model[k] / model[8]) : 0;
}

#ifdef __CUDACC__
COTENANT_FUNCTION void ransac_count(const float* pairs, uint32_t count, float tolerance,
                                    Hypotheses& all) {
  float h[9];
  for (int32_t k = 0; k < 9; ++k) h[k] = all.terms[k][threadIdx.x];
  uint32_t inliers = 0;
#pragma unroll 4
  for (uint32_t i = 0; i < count; ++i) {
    const float* pair = pairs + 4 * i;
    const float depth = h[6] * pair[0] + h[7] * pair[1] + h[8];
    const float across = h[0] * pair[0] + h[1] * pair[1] + h[2] - pair[2] * depth;
    const float down = h[3] * pair[0] + h[4] * pair[1] + h[5] - pair[3] * depth;
    inliers += across * across + down * down < tolerance * tolerance * depth * fabsf(depth);
  }
  all.inliers[threadIdx.x] = inliers;
}
#endif

COTENANT_KERNEL(homography,
                "const f32 pairs[][4], const f32 tolerance, in u32 seed, out f32 model[3][3], "
                "out u32 inliers") {
  constexpr uint64_t kMaxPairs = 1U << 20U;
  const float* pairs = COTENANT_ARG(const float, 0);
  const uint64_t count = COTENANT_COUNT(0) / 4;
  if (count > kMaxPairs) COTENANT_FAIL(kTooLong);
  if (count < 4) COTENANT_FAIL(kBadShape);
  COTENANT_SHARED Hypotheses all;
  COTENANT_FOR_EACH(i, kHypothesesPerGroup) {
    ransac_draw(pairs, count, *COTENANT_ARG(const uint32_t, 2), i, all);
  }
  CPU_OR_GPU(count_inliers, ransac_count)(pairs, count, *COTENANT_ARG(const float, 1), all);
  COTENANT_SYNC();
  if (COTENANT_THREAD != 0) return;
  uint32_t best = 0;
  for (uint32_t i = 1; i < kHypothesesPerGroup; ++i) {
    if (all.inliers[i] > all.inliers[best]) best = i;
  }
  for (int32_t k = 0; k < 9; ++k) COTENANT_ARG(float, 3)[k] = all.terms[k][best];
  *COTENANT_ARG(uint32_t, 4) = all.inliers[best];
}
