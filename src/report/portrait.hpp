// What the page shows of one run, in a size that does not grow with the run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "experiment/design.hpp"
#include "sim/simulation.hpp"

namespace ct::report {

inline constexpr std::size_t kMaxPortrayedStays = 2'000'000;
inline constexpr std::uint32_t kMaxPortrayedSlots = 64;
inline constexpr std::size_t kMaxNamedKernels = 21;

struct Lease {
  sim::Stay stay;
  std::uint32_t kernel = 0;  // indexes Portrait::kernels; beyond them for any other
};

// One slot, for a stretch of time.
struct Stretch {
  std::uint32_t kernel = 0;  // one that worked in it, as often as its share of the time
  double working = 0;        // a share of the stretch, as is the next
  double loading = 0;
};

struct Portrait {
  std::size_t variant = 0;
  std::vector<std::string> kernels;  // the most frequent first
  bool has_other_kernels = false;
  std::uint32_t slots = 0;  // that are shown

  // All leases if they are few. Otherwise the first ones, and `stretches` gives the whole.
  std::vector<Lease> leases;
  double leases_end_s = 0;
  std::vector<std::vector<Stretch>> stretches;  // by slot, equally long from 0 to `end_s`
  double end_s = 0;
  bool is_cut = false;  // the run went on after `end_s`

  std::vector<double> waits_s;  // of jobs that were done, at equal steps of rank
};

// At most a dozen. Each is shown by its first seed.
std::vector<std::size_t> variants_to_portray(const experiment::Design& design);

// Fills in all but `variant`.
void portray(const truth::Platform& platform, const sim::Workload& workload, const sim::Run& run,
             Portrait& portrait);

}  // namespace ct::report
