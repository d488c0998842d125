// What bench_gpu_schedule measured, as text and as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/gpu/trial.hpp"

namespace ct::bench {

struct Standing {
  std::string name;
  std::vector<std::pair<std::uint64_t, Trial>> trials;  // by seed
};

struct Scoreboard {
  std::vector<std::pair<std::string, double>> sweep;  // each peer's makespan on the scaled jobs
  std::vector<Standing> standings;
  std::vector<std::string> failures;
};

std::string to_line(const std::string& contender, std::uint64_t seed, const Trial& trial);
std::string to_table(const Scoreboard& board);
std::string to_json(const Scoreboard& board);

}  // namespace ct::bench
