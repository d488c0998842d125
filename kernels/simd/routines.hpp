// The vectorised bodies of CPU variants, built with Highway once for each instruction set. The
// kernels in ../vision and ../numeric say what they compute, and have checked their arguments.
#pragma once

#include <vector>

#include "../vision/geometry.h"

namespace ct::simd {

inline constexpr int32_t kTreesPerGroup = 128;

// As binomial_prepare gives them, with each term in a row of its own.
struct Trees {
  float terms[5][kTreesPerGroup];
  float prices[kTreesPerGroup];
};

struct Routines {
  const char* instruction_set;

  void (*blur)(const uint8_t* image, FrameShape shape, uint8_t* result);
  void (*gradient)(const uint8_t* image, FrameShape shape, uint8_t* result);
  void (*ridges)(const uint8_t* image, FrameShape shape, uint32_t low, uint32_t high,
                 uint8_t* marks);
  void (*hysteresis)(const uint8_t* marks, FrameShape shape, uint8_t* edges);

  void (*fast)(const uint8_t* tile, uint8_t threshold, uint32_t* corners);
  void (*brief)(const uint8_t* tile, const uint32_t* corners, uint32_t* descriptors);
  void (*hamming)(const uint32_t* map, uint32_t entries, const uint32_t* queries, uint32_t count,
                  uint32_t* nearest);
  void (*count_inliers)(const float* pairs, uint32_t count, float tolerance, Hypotheses& all);

  void (*sgemm)(const float* a, const float* b, float* product);
  void (*binomial)(Trees& trees, uint32_t count);
  void (*fdtd)(const float* fields, float* after);
  // False for a column that the vector does not have.
  bool (*spmv)(const float* vector, uint64_t size, const float* values, const uint32_t* columns,
               uint32_t rows, float* product);
};

// Those that this processor can run, the quickest first.
std::vector<const Routines*> supported_routines();

// The quickest, unless others were chosen.
const Routines& routines();

// For tests and benchmarks, while no kernel runs.
void choose_routines(const Routines& chosen);

}  // namespace ct::simd
