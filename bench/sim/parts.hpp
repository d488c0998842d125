// The parts of bench_sim. Each prints its own table.
#pragma once

#include <cstdint>
#include <string>

#include "core/result.hpp"

namespace ct::bench {

// Jobs simulated in a second of processor time, by cotenant and by SimGrid.
Result<void> compare_speed(std::uint32_t jobs, std::uint32_t rounds);

// The peak memory of `cotenant sim` with a million jobs queued. Call it while this process is still
// small, since a child's peak starts from its parent's size.
Result<void> measure_memory();

// The real time of a policy's decisions, with ever more jobs queued.
Result<void> time_decisions(const std::string& policy, std::uint32_t rounds);

}  // namespace ct::bench
