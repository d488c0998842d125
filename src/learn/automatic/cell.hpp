// The measurements of one work in one mix, and a centre for them that wild ones do not move.
#pragma once

#include <array>
#include <cstdint>

#include "learn/automatic/knowledge.hpp"

namespace ct::automatic {

struct Sample {
  float value = 0;
  float weight = 1;
  float noise_sigma = 0;
  float expected = 0;  // decides between two halves that disagree
};

struct Cell {
  std::uint64_t key = 0;
  Scene scene;
  std::uint32_t samples = 0;
  std::array<float, 7> recent{};  // a ring

  float latest() const { return recent[(samples - 1) % recent.size()]; }

  void add(const Sample& sample, CellSummary& summary);

  void shift(float amount, CellSummary& summary);

  // Forgets all but this one value.
  void restart(float value, CellSummary& summary);

 private:
  float median_of_last(std::uint32_t count, float tie_break) const;
};

}  // namespace ct::automatic
