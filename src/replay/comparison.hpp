// Whether one set of repeated timings is better than another.
#pragma once

#include <cstdint>
#include <span>

namespace ct::replay {

enum class Standing : std::uint8_t { better, worse, within_noise, too_few_runs };

struct Comparison {
  double ratio = 1;  // of our median to theirs
  Standing standing = Standing::too_few_runs;
};

// Lower is better. A difference counts only if there are at least three runs of each, all of one
// side beat all of the other, and the medians are over 2% apart. Neither side may be empty.
Comparison compare(std::span<const double> ours, std::span<const double> theirs);

}  // namespace ct::replay
