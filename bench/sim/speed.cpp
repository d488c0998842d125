// Both simulators get the same jobs on 8 slots that do not disturb each other, and must agree on
// the makespan and the mean response.
#include <array>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "bench/sim/parts.hpp"
#include "bench/support.hpp"
#include "core/rng.hpp"
#include "core/statistics.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "sim/simulation.hpp"

namespace ct::bench {
namespace {

constexpr std::uint32_t kSlots = 8;
constexpr std::uint32_t kKernels = 11;
constexpr std::uint64_t kGroupsUnit = 840;  // divides among any number of the slots
constexpr double kSteadyLoad = 0.8;
constexpr double kTolerance = 1e-6;
constexpr std::array kStyles{"actors", "callbacks"};

double group_ms_of(std::uint32_t kernel) { return 1e-3 * (1 + kernel); }

class Undisturbed final : public truth::Behaviour {
 public:
  void group_ms(std::span<const truth::Share> mix, std::span<double> times) const override {
    for (std::size_t i = 0; i < mix.size(); ++i) times[i] = group_ms_of(mix[i].kernel);
  }
  std::optional<double> watts(std::span<const truth::Share> /*mix*/) const override {
    return std::nullopt;
  }
};

truth::Platform make_platform() {
  truth::Platform platform{.name = "undisturbed",
                           .basis = "modelled",
                           .slots = kSlots,
                           .behaviour = std::make_shared<Undisturbed>()};
  for (std::uint32_t i = 0; i < kKernels; ++i) platform.kernels.push_back(std::to_string(i));
  return platform;
}

// Poisson arrivals; with a gap of 0, all at once.
sim::Workload make_jobs(std::uint32_t count, double mean_gap_s) {
  sim::Workload workload{.tenants = {"tenant"}};
  Rng rng(1);
  Nanos arrival{};
  while (workload.jobs.size() < count) {
    workload.jobs.push_back({.arrival = arrival,
                             .groups = kGroupsUnit * (1 + rng.below(40)),
                             .kernel = static_cast<std::uint32_t>(rng.below(kKernels))});
    arrival += Nanos(std::llround(-std::log1p(-rng.uniform()) * mean_gap_s * 1e9));
  }
  return workload;
}

// SimGrid is handed each job's slots, so that fcfs-random's draws are the same in both.
std::string peer_input(const sim::Workload& workload, const sim::Run& run) {
  std::string text;
  for (std::size_t i = 0; i < run.jobs.size(); ++i) {
    const sim::Job& job = workload.jobs[i];
    const std::uint32_t slots = run.jobs[i].peak_replicas;
    const double duration_s = static_cast<double>(job.groups) * group_ms_of(job.kernel) / 1e3;
    text += fmt::format("{} {} {}\n", to_seconds(job.arrival), duration_s / slots, slots);
  }
  return text;
}

// Returns its processor time. Trace integration is the fastest of its processor models here.
Result<double> run_peer(const char* style, const std::string& input, const sim::Figures& ours) {
  CT_ASSIGN(const os::Output output,
            os::run({.argv = {sibling_program("bench_simgrid"), style, std::to_string(kSlots),
                              input, "--log=root.thres:critical", "--cfg=contexts/factory:raw",
                              "--cfg=cpu/optim:TI"}}));
  double makespan_s = 0;
  double response_s = 0;
  double processor_s = 0;
  if (!(std::istringstream(output.text) >> makespan_s >> response_s >> processor_s)) {
    return fail(COTENANT_SYSTEM, "bench_simgrid {}: {}", os::describe_exit(output.status),
                output.text);
  }
  if (std::abs(makespan_s / ours.makespan_s - 1) < kTolerance &&
      std::abs(response_s / *ours.mean_response_s - 1) < kTolerance) {
    return processor_s;
  }
  return fail(COTENANT_SYSTEM,
              "SimGrid's {} give a makespan of {} s and a mean response of {} s, and cotenant {} s "
              "and {} s",
              style, makespan_s, response_s, ours.makespan_s, *ours.mean_response_s);
}

constexpr std::string_view kRow = "{:12} {:8} {:20} {:20} {:20} {}\n";

// Prints a row, and returns the makespan.
Result<double> compare(const char* policy, const char* arrivals, const sim::Workload& workload,
                       std::uint32_t rounds) {
  const truth::Platform platform = make_platform();
  const sim::Settings settings{.policy = policy};
  CT_ASSIGN(const sim::Run first, sim::simulate(platform, workload, settings));
  CT_ASSIGN(const auto folder, os::TempFolder::create());
  const std::string input = folder.path() + "/jobs";
  CT_TRY(os::write_file(input, {peer_input(workload, first)}));

  const double thousands = static_cast<double>(workload.jobs.size()) / 1e3;
  std::vector<double> ours;
  std::array<std::vector<double>, kStyles.size()> theirs;
  while (ours.size() < rounds) {
    const Nanos start = os::thread_cpu_time();
    CT_ASSIGN(const sim::Run run, sim::simulate(platform, workload, settings));
    ours.push_back(thousands / to_seconds(os::thread_cpu_time() - start));
    for (std::size_t style = 0; style < kStyles.size(); ++style) {
      CT_ASSIGN(const double seconds, run_peer(kStyles.at(style), input, run.figures));
      theirs.at(style).push_back(thousands / seconds);
    }
  }
  const std::vector<double>& faster = theirs.at(median(theirs[0]) > median(theirs[1]) ? 0 : 1);
  std::vector<double> ratios(rounds);
  for (std::size_t i = 0; i < rounds; ++i) ratios[i] = ours[i] / faster[i];
  fmt::print(kRow, policy, arrivals, spread_cell(ours, 0), spread_cell(theirs[0], 0),
             spread_cell(theirs[1], 0), spread_cell(ratios, 2));
  return first.figures.makespan_s;
}

}  // namespace

Result<void> compare_speed(std::uint32_t jobs, std::uint32_t rounds) {
  if (!std::filesystem::exists(sibling_program("bench_simgrid"))) {
    return fail(COTENANT_NOT_FOUND,
                "speed needs bench_simgrid, which is built where SimGrid 3.32 is installed "
                "(libsimgrid-dev of Debian 12); or name only the other parts");
  }
  fmt::print(
      "\nThousands of jobs in a second of processor time: {} jobs on {} slots, {} alternating "
      "rounds.\nSteady arrivals come at {:.0f}% of the rate at which the policy ends the batch.\n",
      jobs, kSlots, rounds, 100 * kSteadyLoad);
  fmt::print(kRow, "policy", "arrivals", "cotenant", "SimGrid, actors", "SimGrid, callbacks",
             "over the faster");
  for (const char* policy : {"one-slot", "serial", "fcfs-random"}) {
    CT_ASSIGN(const double makespan_s, compare(policy, "batch", make_jobs(jobs, 0), rounds));
    CT_TRY(compare(policy, "steady", make_jobs(jobs, makespan_s / jobs / kSteadyLoad), rounds));
  }
  return {};
}

}  // namespace ct::bench
