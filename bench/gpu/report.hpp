// What bench_gpu_sharing measured, as a table and as JSON.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "bench/gpu/crew.hpp"

namespace ct::bench {

using PerTenant = std::array<double, kKernels.size()>;

enum class Family : std::uint8_t { processes, mps, cotenant };

// One repetition. A speed of 1 is that of a plain process with one stream and the card to itself.
struct Round {
  double throughput;   // the tenants' times alone, summed, over the time until the last has ended
  PerTenant finish_s;  // with that fixed work
  PerTenant speeds;    // in a window in which none runs out of work
};

struct Contender {
  Family family;
  std::string name;
  std::uint32_t streams;  // of each tenant
  std::vector<Round> rounds;
};

struct Results {
  PerTenant alone_group_s{};
  std::vector<Contender> contenders;
  std::vector<std::string> failures;
};

std::string to_table(const Results& results);
std::string to_json(const Results& results);

}  // namespace ct::bench
