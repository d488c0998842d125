// Whatever the methods, no choice beats hindsight.
#include "fuzz.hpp"
#include "variants/methods_file.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto kernels = variants::parse_methods(fuzz::text_of(data, size));
  if (!fuzz::accepted(kernels)) return 0;
  std::vector<variants::SimulatedJob> jobs;
  for (std::uint32_t i = 0; i < 20; ++i)
    jobs.push_back(
        {static_cast<std::uint32_t>(i % kernels->size()), std::uint64_t{1} << i * 7 % 41});
  double total = 0;
  for (const auto& end : variants::run_chosen(*kernels, jobs, 0.1, 1)) total += end.ms;
  CT_ASSERT(total * (1 + 1e-9) >= variants::best_in_hindsight_ms(*kernels, jobs));
  return 0;
}
