#include <bit>
#include <nlohmann/json.hpp>

#include "bench/lab.hpp"
#include "bench/support.hpp"
#include "bench/variants/arguments.hpp"
#include "bench/variants/parts.hpp"
#include "core/rng.hpp"

namespace ct::bench {
namespace {

constexpr std::uint32_t kJobsInTurn = 20;
constexpr std::size_t kMostPinnedRuns = 41;  // of one size on one device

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

struct TimedJob {
  std::uint64_t groups = 0;
  std::string device;
  double ms = 0;
};

struct Race {
  std::vector<TimedJob> chosen;
  std::map<std::uint64_t, std::map<std::string, std::vector<double>>> pinned_ms;  // by size, device
};

// The sides take turns with the same jobs, in a random order of sizes.
Result<Race> race_sizes(const std::string& kernel, const VariantSettings& settings,
                        std::uint64_t seed) {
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

  const std::uint64_t sizes = (std::bit_width(planner.arguments.groups()) + 1) / 2;
  Race race;
  Rng rng(seed);
  for (std::uint32_t done = 0; done < settings.jobs; done += kJobsInTurn) {
    std::array<std::uint64_t, kJobsInTurn> turn{};
    for (std::uint64_t& groups : turn) {
      groups = std::uint64_t{1} << 2 * rng.below(sizes);
      const auto [ms, device] = planner.time_ms(groups, "");
      race.chosen.push_back({groups, device, ms});
    }
    for (const std::string& device : devices) {
      for (const std::uint64_t groups : turn) {
        std::vector<double>& times = race.pinned_ms[groups][device];
        if (times.size() < kMostPinnedRuns)
          times.push_back(hindsight.time_ms(groups, device).first);
      }
    }
  }
  CT_TRY(planner.arguments.check_result());
  return race;
}

std::pair<double, double> extremes_of(const std::map<std::string, double>& by_device) {
  const auto [least, most] =
      std::ranges::minmax_element(by_device, {}, [](const auto& one) { return one.second; });
  return {least->second, most->second};
}

// Hindsight has no cold start and no bad luck: each of its jobs takes the median for its size on
// the best device.
struct Verdict {
  explicit Verdict(const Race& race) {
    std::map<std::uint64_t, std::map<std::string, double>> usual_ms;
    for (const auto& [groups, devices] : race.pinned_ms) {
      for (const auto& [device, ms] : devices) usual_ms[groups][device] = spread_of(ms).median;
    }
    double best = 0;
    std::map<std::string, double> alone;
    std::map<std::uint64_t, std::pair<double, double>> late_by_size;  // as priced, and the best
    for (std::size_t i = 0; i < race.chosen.size(); ++i) {
      const TimedJob& job = race.chosen[i];
      const auto& on = usual_ms.at(job.groups);
      const double least = extremes_of(on).first;
      best += least;
      measured += job.ms;
      priced += on.at(job.device);
      for (const auto& [device, ms] : on) alone[device] += ms;
      if (i < race.chosen.size() / 2) continue;
      late_by_size[job.groups].first += on.at(job.device);
      late_by_size[job.groups].second += least;
    }
    measured /= best;
    priced /= best;
    worst_device = extremes_of(alone).second / best;
    for (const auto& [groups, ms] : late_by_size)
      worst_size = std::max(worst_size, ms.first / ms.second);
  }

  double measured = 0;
  double priced = 0;
  double worst_size = 0;
  double worst_device = 0;
};

void print_sizes(const std::string& kernel, const Race& race) {
  for (const auto& [groups, devices] : race.pinned_ms) {
    std::string line = fmt::format("{} × {}", kernel, groups);
    for (const auto& entry : devices) {
      const auto is_there = [&entry, size = groups](const TimedJob& job) {
        return job.groups == size && job.device == entry.first;
      };
      line +=
          fmt::format("; {} {:.3f} ms, chosen {} times", entry.first,
                      spread_of(entry.second).median, std::ranges::count_if(race.chosen, is_there));
    }
    fmt::print("{}\n", line);
  }
}

}  // namespace

Result<void> choose_live(const VariantSettings& settings) {
  std::string summary =
      "\nOver the best in hindsight:\n\n| Kernel | Its choices, at hindsight's times | Their worst "
      "size, in the "
      "second half | As measured, from cold | The worst one device |\n|---|---|---|---|---|\n";
  for (const std::string kernel : kComparedKernels) {
    std::vector<double> priced, worst_size, measured, worst_device;
    for (std::uint32_t round = 0; round < settings.rounds; ++round) {
      CT_ASSIGN(const Race race, race_sizes(kernel, settings, round));
      if (round == 0) print_sizes(kernel, race);
      const Verdict verdict(race);
      priced.push_back(verdict.priced);
      worst_size.push_back(verdict.worst_size);
      measured.push_back(verdict.measured);
      worst_device.push_back(verdict.worst_device);
    }
    summary += fmt::format("| {} | {} | {} | {} | {} |\n", kernel, spread_cell(priced, 3),
                           spread_cell(worst_size, 2), spread_cell(measured, 2),
                           spread_cell(worst_device, 1));
  }
  fmt::print("{}", summary);
  return {};
}

}  // namespace ct::bench
