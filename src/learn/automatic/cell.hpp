// The measurements of one work in one mix, and a centre for them that accidents do not move.
#pragma once

#include <array>
#include <cstdint>

#include "learn/automatic/knowledge.hpp"

namespace ct::automatic {

struct Sample {
  float value = 0;
  float weight = 1;
  Noise noise;
  // Where the cell's centre should be, going by other cells, and the variance of that.
  float expected = 0;
  float doubt = 0;
};

struct Cell {
  std::uint64_t key = 0;
  Scene scene;
  std::uint32_t samples = 0;
  std::int32_t streak = 0;        // of accidents to one side; negative if fast ones
  std::array<float, 8> recent{};  // the latest first

  void add(const Sample& sample, CellSummary& summary);
  void shift(float amount, CellSummary& summary);

  // Forgets all but this one value.
  void restart(float value, CellSummary& summary);

 private:
  void choose_centre(const Sample& sample, CellSummary& summary) const;
};

}  // namespace ct::automatic
