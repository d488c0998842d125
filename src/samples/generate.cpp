// Makes a sample of any built-in kernel.
#include <set>

#include "core/rng.hpp"
#include "core/text.hpp"
#include "samples/accelerators.hpp"
#include "samples/bytes.hpp"
#include "samples/machsuite.hpp"
#include "samples/numeric.hpp"
#include "samples/probes.hpp"
#include "samples/vision.hpp"

namespace ct::samples {
namespace {

Sample machsuite_sample(const Problem& problem, Rng& rng) {
  Sample sample = problem.draw_inputs(rng);
  for (Bytes& output : problem.solve(sample)) sample.push_back(std::move(output));
  return sample;
}

// About 100 µs on a CPU.
Sample spin_sample(Rng& rng) {
  const auto rounds = static_cast<std::uint32_t>(60'000 + rng.below(1000));
  std::uint64_t state = 1;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    state ^= state >> 32U;
    state *= 0x9e3779b97f4a7c15ULL;
  }
  return {scalar_bytes(rounds), scalar_bytes(state)};
}

// Of a length that is no power of two, and with repeats.
Sample sort_sample(Rng& rng) {
  std::vector<double> values(1500);
  for (double& value : values) value = (static_cast<double>(rng.below(2000)) - 1000) / 8;
  const std::multiset<double> sorted(values.begin(), values.end());
  return {to_bytes(values), to_bytes(std::vector(sorted.begin(), sorted.end()))};
}

}  // namespace

std::span<const std::string_view> application_kernels() {
  static constexpr std::string_view kNames[] = {
      "sort",  "blur",    "gradient",   "ridges", "hysteresis", "tiles", "fast",
      "brief", "hamming", "homography", "sgemm",  "binomial",   "fdtd",  "spmv"};
  return kNames;
}

Result<Sample> generate(std::string_view kernel, DeviceKind kind, std::uint64_t seed) {
  Rng rng(seed);
  if (kernel == "empty") return Sample{};
  if (kernel == "sort") return sort_sample(rng);
  if (kernel == "spin") return spin_sample(rng);
  if (const Problem* problem = find_problem(kernel)) return machsuite_sample(*problem, rng);
  for (const auto make : {accelerator_sample, filter_sample, feature_sample, numeric_sample}) {
    if (auto sample = make(kernel, rng)) return std::move(*sample);
  }
  const auto probe_seed = static_cast<std::uint32_t>(rng.next());
  if (const auto digest = probe_digest(kernel, kind, probe_seed)) {
    return Sample{scalar_bytes(probe_seed), to_bytes(*digest)};
  }
  return fail(COTENANT_NOT_FOUND,
              "there are no samples for '{}'; choose a built-in kernel from `cotenant kernel list`",
              printable(kernel));
}

}  // namespace ct::samples
