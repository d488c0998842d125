// How much memory a round's buffers may take.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/result.hpp"
#include "replay/job.hpp"
#include "replay/material.hpp"

namespace ct::replay {

// What the machine, and this process's control group, can still give.
std::uint64_t available_memory_bytes();

struct Allowances {
  std::vector<std::uint64_t> output_bytes;  // by process
  bool all_fit = true;                      // every job can be prepared before the round starts
};

// Shares `output_budget_bytes` out by need. Refuses jobs that cannot run within `available_bytes`
// even if each process has only one at a time.
Result<Allowances> share_memory(std::span<const Job> jobs, std::span<const Material> materials,
                                std::size_t processes, std::uint64_t output_budget_bytes,
                                std::uint64_t available_bytes);

}  // namespace ct::replay
