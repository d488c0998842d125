// What a long queue costs, in memory and in the time of a decision.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <numeric>
#include <thread>

#include "bench/sim/parts.hpp"
#include "bench/support.hpp"
#include "core/rng.hpp"
#include "core/statistics.hpp"
#include "os/clock.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"
#include "sim/simulation.hpp"
#include "truth/sources.hpp"

namespace ct::bench {
namespace {

using namespace std::chrono_literals;

constexpr const char* kPreset = "h100";
constexpr std::uint32_t kMillion = 1'000'000;
constexpr Nanos kLongestRun = 20s;

// Like those of h100-jobs.csv: each has 10 to 190 ms of work on one slot alone.
class JobSource {
 public:
  JobSource(const truth::Platform& platform, std::uint64_t seed)
      : rng_(seed), alone_ms_(platform.kernels.size()) {
    for (std::uint32_t kernel = 0; kernel < alone_ms_.size(); ++kernel) {
      platform.behaviour->group_ms(std::array{truth::Share{kernel, 1}}, {&alone_ms_[kernel], 1});
    }
  }

  sim::Job next() {
    const auto kernel = static_cast<std::uint32_t>(rng_.below(alone_ms_.size()));
    const double groups = std::ceil((10 + 180 * rng_.uniform()) / alone_ms_[kernel]);
    return {.groups = static_cast<std::uint64_t>(groups), .kernel = kernel};
  }

 private:
  Rng rng_;
  std::vector<double> alone_ms_;
};

Result<void> write_million_jobs(const std::string& path) {
  CT_ASSIGN(const truth::Platform platform, truth::preset_platform(kPreset));
  JobSource source(platform, 1);
  std::ofstream file(path);
  file << "arrival_s,tenant,kernel,groups\n";
  for (std::uint32_t i = 0; i < kMillion; ++i) {
    const sim::Job job = source.next();
    file << "0,batch," << platform.kernels[job.kernel] << ',' << job.groups << '\n';
  }
  if (file.flush()) return {};
  return os::system_error("write " + path);
}

Result<void> report_peak(const char* policy, const std::string& jobs, const std::string& log) {
  CT_ASSIGN(const os::Fd output, os::own(::creat(log.c_str(), S_IRUSR | S_IWUSR), "create " + log));
  CT_ASSIGN(const pid_t pid,
            os::spawn({.argv = {sibling_program("cotenant"), "sim", "--platform", kPreset, "--jobs",
                                jobs, "--policy", policy},
                       .fds = {{STDOUT_FILENO, output.get()}, {STDERR_FILENO, output.get()}},
                       .signal_on_parent_death = SIGKILL}));
  int status = 0;
  rusage usage{};
  bool cut = false;
  for (const Nanos deadline = os::now() + kLongestRun;
       ::wait4(pid, &status, WNOHANG, &usage) == 0;) {
    if (os::now() > deadline && !std::exchange(cut, true)) ::kill(pid, SIGKILL);
    std::this_thread::sleep_for(20ms);
  }
  if (!cut && status != 0) {
    return fail(COTENANT_SYSTEM, "cotenant sim {}: {}", os::describe_exit(status),
                os::read_file(log, std::size_t{1} << 20U).value_or(""));
  }
  fmt::print("{:12} {:.0f} MB, {}\n", policy, static_cast<double>(usage.ru_maxrss) * 1024 / 1e6,
             cut ? fmt::format("in its first {:.0f} s", to_seconds(kLongestRun)) : "to its end");
  return {};
}

// In microseconds, up to the end of the run or `most` plans.
Result<std::vector<double>> plan_times(const truth::Platform& platform, const std::string& policy,
                                       std::uint32_t jobs, std::uint64_t seed, std::size_t most) {
  sim::Workload workload{.tenants = {"batch"}};
  for (JobSource source(platform, seed); workload.jobs.size() < jobs;) {
    workload.jobs.push_back(source.next());
  }
  // A run that is ended early returns no times, so they are kept here.
  std::vector<double> times;
  Nanos before{};
  Nanos after{};
  sim::Settings settings{.policy = policy, .seed = seed};
  settings.stopwatch = [&] {
    before = std::exchange(after, os::now());
    return after;
  };
  settings.on_plan = [&](std::uint64_t /*jobs_ended*/) -> Result<void> {
    times.push_back(to_seconds(after - before) * 1e6);
    if (times.size() < most) return {};
    return fail(COTENANT_CANCELLED, "enough plans");
  };
  const auto run = sim::simulate(platform, workload, settings);
  if (!run && times.size() < most) return fail(run.error());
  return times;
}

struct Timings {
  std::vector<double> medians, means, p99s;  // by round
  std::size_t plans = 0;

  void add(std::vector<double> times) {
    std::ranges::sort(times);
    medians.push_back(median(times));
    means.push_back(std::reduce(times.begin(), times.end()) / static_cast<double>(times.size()));
    p99s.push_back(times[times.size() * 99 / 100]);
    plans += times.size();
  }
};

}  // namespace

Result<void> measure_memory() {
  CT_ASSIGN(const auto folder, os::TempFolder::create());
  const std::string jobs = folder.path() + "/jobs.csv";
  CT_TRY(write_million_jobs(jobs));
  fmt::print("\nPeak resident memory of `cotenant sim --platform {}`, a million jobs queued:\n",
             kPreset);
  for (const char* policy : {"one-slot", "planner"}) {
    CT_TRY(report_peak(policy, jobs, folder.path() + "/log"));
  }
  return {};
}

Result<void> time_decisions(const std::string& policy, std::uint32_t rounds) {
  constexpr std::array<std::uint32_t, 3> kQueues{660, 10'000, kMillion};
  constexpr std::string_view kRow = "{:>8} {:>8}  {:22} {:22} {}\n";
  CT_ASSIGN(const truth::Platform platform, truth::preset_platform(kPreset));
  std::array<Timings, kQueues.size()> timings;
  for (std::uint64_t seed = 1; seed <= rounds; ++seed) {
    std::size_t most = SIZE_MAX;
    for (std::size_t i = 0; i < kQueues.size(); ++i) {
      CT_ASSIGN(auto times, plan_times(platform, policy, kQueues.at(i), seed, most));
      most = std::min(most, times.size());
      timings.at(i).add(std::move(times));
    }
  }
  fmt::print(
      "\nMicroseconds for a decision of {} on the {} preset's {} slots, from a cold start, over {} "
      "seeds.\nThe longer queues stop after as many plans as the shortest took in all.\n",
      policy, kPreset, platform.slots, rounds);
  fmt::print(kRow, "queued", "plans", "median", "mean", "99th percentile");
  for (std::size_t i = 0; i < kQueues.size(); ++i) {
    const Timings& row = timings.at(i);
    fmt::print(kRow, kQueues.at(i), row.plans / rounds, spread_cell(row.medians, 1),
               spread_cell(row.means, 1), spread_cell(row.p99s, 1));
  }
  return {};
}

}  // namespace ct::bench
