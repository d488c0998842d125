#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>

#include "bench/lab.hpp"
#include "bench/support.hpp"
#include "bench/variants/arguments.hpp"
#include "bench/variants/parts.hpp"
#include "core/rng.hpp"

namespace ct::bench {
namespace {

// Hindsight has a daemon of its own, so that its jobs teach the planner nothing.
struct Side {
  Side(std::unique_ptr<Lab> opened, const std::string& kernel, const VariantSettings& settings)
      : lab(std::move(opened)),
        client({.socket = lab->path("socket")}),
        arguments(client, kernel, std::uint64_t{settings.megabytes} << 20U) {}

  // And where it ran.
  std::pair<double, std::string> time_ms(std::uint64_t groups, const std::string& device) const {
    const Nanos start = os::now();
    const cotenant_job_info info = arguments.submit(groups, device).get();
    return {to_millis(os::now() - start), info.device};
  }

  std::unique_ptr<Lab> lab;
  cotenant::Client client;
  SampledArguments arguments;
};

struct SizeTimes {
  std::uint64_t groups = 0;
  std::vector<double> chosen_ms;
  std::map<std::string, std::vector<double>> pinned_ms;
  std::map<std::string, int> choices;
};

double total_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// The sides take turns with the same jobs, in a random order of sizes.
Result<std::vector<SizeTimes>> race_sizes(const std::string& kernel,
                                          const VariantSettings& settings, std::uint64_t seed) {
  const std::string yaml = fmt::format("opencl: {}\n", settings.opencl != 0);
  CT_ASSIGN(auto own_lab, Lab::open({}, true, yaml));
  CT_ASSIGN(auto other_lab, Lab::open({}, true, yaml));
  const Side planner(std::move(own_lab), kernel, settings);
  const Side hindsight(std::move(other_lab), kernel, settings);
  std::vector<std::string> devices;
  for (const auto& device : nlohmann::json::parse(hindsight.client.query("devices")))
    devices.push_back(device["name"]);
  if (devices.size() == 1)
    return fail(COTENANT_NOT_FOUND, "there is only the CPU; `live` needs a GPU, or --opencl 1");

  std::vector<SizeTimes> sizes;
  for (std::uint64_t groups = 1; groups <= planner.arguments.groups(); groups *= 4)
    sizes.push_back({groups});
  Rng rng(seed);
  constexpr std::uint32_t kJobsInTurn = 20;
  for (std::uint32_t done = 0; done < settings.jobs; done += kJobsInTurn) {
    std::vector<SizeTimes*> turn(kJobsInTurn);
    for (SizeTimes*& size : turn) size = &sizes[rng.below(sizes.size())];
    for (SizeTimes* size : turn) {
      const auto [ms, device] = planner.time_ms(size->groups, "");
      size->chosen_ms.push_back(ms);
      ++size->choices[device];
    }
    for (const std::string& device : devices) {
      for (SizeTimes* size : turn)
        size->pinned_ms[device].push_back(hindsight.time_ms(size->groups, device).first);
    }
  }
  CT_TRY(planner.arguments.check_result());
  std::erase_if(sizes, [](const SizeTimes& size) { return size.chosen_ms.empty(); });
  return sizes;
}

}  // namespace

Result<void> choose_live(const VariantSettings& settings) {
  std::string summary =
      "\n| Kernel | Planner from cold, total over hindsight | Its median job, at the worst size | "
      "Best one device, total |\n|---|---|---|---|\n";
  for (const std::string kernel : kComparedKernels) {
    std::vector<double> totals, worst_sizes, single_devices;
    for (std::uint32_t round = 0; round < settings.rounds; ++round) {
      CT_ASSIGN(const auto sizes, race_sizes(kernel, settings, round));
      double chosen = 0, best = 0, worst_size = 0;
      std::map<std::string, double> by_device;
      for (const SizeTimes& size : sizes) {
        double least_total = INFINITY, least_median = INFINITY;
        std::string line = fmt::format("{} × {}: planner {:.3f} ms", kernel, size.groups,
                                       spread_of(size.chosen_ms).median);
        for (const auto& [device, ms] : size.pinned_ms) {
          by_device[device] += total_of(ms);
          least_total = std::min(least_total, total_of(ms));
          least_median = std::min(least_median, spread_of(ms).median);
          line += fmt::format("; {} {:.3f} ms, chosen {} times", device, spread_of(ms).median,
                              size.choices.contains(device) ? size.choices.at(device) : 0);
        }
        if (round == 0) fmt::print("{}\n", line);
        chosen += total_of(size.chosen_ms);
        best += least_total;
        worst_size = std::max(worst_size, spread_of(size.chosen_ms).median / least_median);
      }
      totals.push_back(chosen / best);
      worst_sizes.push_back(worst_size);
      single_devices.push_back(std::ranges::min(by_device | std::views::values) / best);
    }
    summary += fmt::format("| {} | {} | {} | {} |\n", kernel, spread_cell(totals, 3),
                           spread_cell(worst_sizes, 2), spread_cell(single_devices, 2));
  }
  fmt::print("{}", summary);
  return {};
}

}  // namespace ct::bench
