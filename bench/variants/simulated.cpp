#include <cmath>

#include "bench/support.hpp"
#include "bench/variants/parts.hpp"
#include "core/rng.hpp"
#include "variants/methods_file.hpp"

namespace ct::bench {
namespace {

using variants::SimulatedJob;
using variants::SimulatedKernel;

constexpr double kSeenNoise = 0.05;
constexpr int kLargestPower = 20;

// With `power` 0, of every size. Each has the kernel of the last with the chance `repeats`.
std::vector<SimulatedJob> draw_jobs(std::size_t count, int power, double repeats, Rng& rng) {
  std::vector<SimulatedJob> jobs;
  std::uint32_t kernel = 0;
  while (jobs.size() < count) {
    if (rng.uniform() >= repeats)
      kernel = (kernel + 1 + rng.below(kComparedKernels.size() - 1)) % kComparedKernels.size();
    const double size = power == 0 ? kLargestPower * rng.uniform() : power - 4 * rng.uniform();
    jobs.push_back({kernel, static_cast<std::uint64_t>(std::exp2(size))});
  }
  return jobs;
}

// The same jobs are run twice: from cold, and then with what that taught.
void print_row(const std::string& name, const std::vector<SimulatedKernel>& kernels, int power,
               double repeats, const VariantSettings& settings) {
  std::vector<double> cold, taught, best_alone, worst_alone;
  for (std::uint64_t seed = 1; seed <= settings.rounds; ++seed) {
    Rng rng(seed);
    const auto jobs = draw_jobs(settings.jobs * kComparedKernels.size(), power, repeats, rng);
    std::vector<SimulatedJob> twice = jobs;
    twice.insert(twice.end(), jobs.begin(), jobs.end());
    const auto ends = variants::run_chosen(kernels, twice, kSeenNoise, seed);
    const double best = variants::best_in_hindsight_ms(kernels, jobs);
    cold.push_back(0);
    taught.push_back(0);
    for (std::size_t i = 0; i < ends.size(); ++i)
      (i < jobs.size() ? cold : taught).back() += ends[i].ms / best;
    std::vector<double> alone;
    for (const variants::Method& method : kernels.front().methods)
      alone.push_back(variants::with_one_method_ms(kernels, jobs, method.name) / best);
    best_alone.push_back(std::ranges::min(alone));
    worst_alone.push_back(std::ranges::max(alone));
  }
  fmt::print("| {} | {} | {} | {:.2f} | {:.0f} |\n", name, spread_cell(cold, 3),
             spread_cell(taught, 3), spread_of(best_alone).median, spread_of(worst_alone).median);
}

}  // namespace

Result<void> choose_in_simulation(const VariantSettings& settings) {
  CT_ASSIGN(const auto kernels, variants::parse_methods(minhas_methods()));
  fmt::print(
      "Simulated. Total time over the best in hindsight:\n\n"
      "| Groups | Planner, from cold | Once taught | Best one method | Worst "
      "|\n|---|---|---|---|---|\n");
  for (int power = 4; power <= kLargestPower; power += 4)
    print_row(fmt::format("{} to {}", 1 << (power - 4), 1 << power), kernels, power, 0, settings);
  print_row("All sizes", kernels, 0, 0, settings);
  print_row("All sizes, ten of a kernel in a row", kernels, 0, 0.9, settings);
  return {};
}

}  // namespace ct::bench
