#include "bench/options.hpp"
#include "bench/variants/parts.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: bench_variants [simulated] [live] [peak] [OPTION...]

parts (by default all), on sgemm, binomial, fdtd and spmv:
  simulated   the planner's choice among an FPGA's four methods, beside the best in hindsight
  live        its choice among this machine's devices, beside the best of them for each size
  peak        each device's share of its own measured peak, and its energy

options:
  --rounds 5        seeds, or repeats
  --jobs 400        of each kernel in a round
  --megabytes 256   the largest job's arguments
  --opencl 0        with 1, the OpenCL devices take part
)";

Result<void> run_parts(std::span<char*> words) {
  VariantSettings settings;
  CT_ASSIGN(const auto parts,
            parse_words(words, {{"--rounds", number(settings.rounds, 1, 1000)},
                                {"--jobs", number(settings.jobs, 100, 100'000)},
                                {"--megabytes", number(settings.megabytes, 1, 16384)},
                                {"--opencl", number(settings.opencl, 0, 1)}}));
  return run_named(parts, {{"simulated", [&] { return choose_in_simulation(settings); }},
                           {"live", [&] { return choose_live(settings); }},
                           {"peak", [&] { return compare_with_peaks(settings); }}});
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_variants", kUsage, {argv + 1, argv + argc}, run_parts);
}
