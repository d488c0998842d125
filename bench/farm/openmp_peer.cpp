// Calls a kernel's own machine code from an OpenMP loop, and prints its time and a checksum.
#include <cotenant/kernel.h>
#include <dlfcn.h>

#include "bench/farm/problems.hpp"
#include "bench/options.hpp"
#include "bench/support.hpp"
#include "os/clock.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: bench_openmp KERNEL [--groups N]

bench_farm runs it, and sets OMP_SCHEDULE, OMP_PROC_BIND and OMP_WAIT_POLICY.
)";

Result<void> run_peer(std::span<char*> words) {
  std::size_t groups = 1;
  CT_ASSIGN(const auto names, parse_words(words, {{"--groups", number(groups, 1, 1U << 24U)}}));
  const auto* const problem =
      std::ranges::find(kProblems, names.size() == 1 ? names[0] : "", &Problem::kernel);
  if (problem == kProblems.end()) return fail(COTENANT_INVALID, "name one kernel of the examples");
  void* const library = ::dlopen(sibling_program(kFarmKernels).c_str(), RTLD_NOW);
  if (library == nullptr) return fail(COTENANT_NOT_FOUND, "{} is not built", kFarmKernels);
  const auto entry =
      reinterpret_cast<cotenant_entry>(::dlsym(library, ("cotenant_kernel_" + names[0]).c_str()));

  std::vector<double> constant(problem->constant);
  std::vector<double> input(groups * problem->input);
  std::vector<double> output(groups * problem->output);
  fill_randomly(constant);
  fill_randomly(input);
  const std::size_t first = constant.empty() ? 0 : 1;
  const auto timed_loop = [&] {
    const Nanos start = os::now();
#pragma omp parallel for schedule(runtime)
    for (std::size_t i = 0; i < groups; ++i) {
      std::int32_t status = 0;
      cotenant_group group{i, groups, &status, {{constant.data(), constant.size()}}};
      group.args[first] = {&input[i * problem->input], problem->input};
      group.args[first + 1] = {&output[i * problem->output], problem->output};
      entry(&group);
    }
    return to_seconds(os::now() - start);
  };
  timed_loop();  // starts the threads
  const double seconds = timed_loop();
  fmt::print("{} {}", seconds, checksum(output));
  return {};
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_openmp", kUsage, {argv + 1, argv + argc}, run_peer);
}
