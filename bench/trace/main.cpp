// What the always-on ring costs, in time and in memory.
#include <array>
#include <cotenant/cotenant.hpp>

#include "bench/lab.hpp"
#include "bench/options.hpp"
#include "bench/support.hpp"
#include "os/clock.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: bench_trace [groups] [jobs] [memory] [OPTION...]

parts (by default all), each with a daemon of its own:
  groups   one job of 100 us groups on all slots, with the ring on and off by turns
  jobs     empty jobs through the daemon, likewise
  memory   the daemon's resident memory over many empty jobs, with the ring on and off

options:
  --on cpu         or gpu: the device of groups
  --rounds 21      each has one run with the ring on, and one with it off
  --seconds 0.5    of each run
  --jobs 1000000   of memory
)";

constexpr std::string_view kRingOff = "trace: off\n";

struct Settings {
  std::string device = "cpu";
  std::uint32_t rounds = 21;
  double seconds = 0.5;
  std::uint64_t jobs = 1'000'000;
};

double seconds_of(const std::function<void()>& work) {
  const Nanos start = os::now();
  work();
  return to_seconds(os::now() - start);
}

// One daemon serves both sides, so that they differ in nothing else. `warm_up` follows each switch.
Result<void> compare(const Lab& lab, std::uint32_t rounds, const std::function<void()>& warm_up,
                     const std::function<void()>& work) {
  std::array<std::vector<double>, 2> wall_ms;  // off, and on
  std::array<std::vector<double>, 2> loop_ms;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    for (const bool is_on : {round % 2 == 0, round % 2 != 0}) {
      CT_TRY(lab.reconfigure(is_on ? "" : kRingOff));
      warm_up();
      const Nanos before = lab.loop_time();
      wall_ms[is_on].push_back(seconds_of(work) * 1e3);
      loop_ms[is_on].push_back(to_millis(lab.loop_time() - before));
    }
  }
  const auto print_row = [](std::string_view name, const std::array<std::vector<double>, 2>& ms) {
    std::vector<double> ratios;
    for (std::size_t i = 0; i < ms[0].size(); ++i) {
      if (ms[0][i] > 0) ratios.push_back(ms[1][i] / ms[0][i]);
    }
    if (ratios.empty()) return fmt::print("| {} | unknown | unknown | unknown |\n", name);
    fmt::print("| {} | {} | {} | {} |\n", name, spread_cell(ms[0], 2), spread_cell(ms[1], 2),
               spread_cell(ratios, 4));
  };
  fmt::print(
      "\n| Median (range) of {} | Ring off | Ring on | On / off, by round |\n|---|---|---|---|\n",
      rounds);
  print_row("Time, ms", wall_ms);
  print_row("The event loop's CPU time, ms", loop_ms);
  fmt::print("\n");
  return {};
}

// With which one group of `spin` takes 100 µs.
std::uint32_t calibrate(const cotenant::Client& client, const cotenant::Kernel& spin) {
  const auto result = client.buffer<std::uint64_t>(1);
  constexpr double kLongTrialNs = 5e6;  // beside which a launch is nothing
  for (std::uint32_t rounds = 10'000;; rounds *= 2) {
    std::vector<double> trials_ns(5);
    for (double& ns : trials_ns) ns = static_cast<double>(spin(rounds, result).get().busy_ns);
    const double ns = std::ranges::min(trials_ns);
    if (ns >= kLongTrialNs) return static_cast<std::uint32_t>(rounds * 1e5 / ns);
  }
}

Result<void> measure_groups(const Settings& settings) {
  CT_ASSIGN(const auto lab, Lab::open({}, settings.device != "cpu"));
  const cotenant::Client client({.socket = lab->path("socket"), .daemon_fed = true});
  const cotenant::Kernel spin = client.kernel("spin").with({.device = settings.device});
  const std::uint32_t rounds = calibrate(client, spin);
  const auto job_of = [&](std::size_t groups) {
    auto input = client.buffer<std::uint32_t>(groups);
    auto output = client.buffer<std::uint64_t>(groups);
    std::fill(input.begin(), input.end(), rounds);
    const auto buffers = std::make_shared<std::pair<decltype(input), decltype(output)>>(
        std::move(input), std::move(output));
    std::function<void()> job = [&spin, buffers] { spin(buffers->first, buffers->second).get(); };
    job();  // touches and pins them
    return job;
  };
  std::size_t groups = 64;
  double seconds = 0;
  while ((seconds = seconds_of(job_of(groups))) < settings.seconds / 8) groups *= 2;
  const auto warm_up = job_of(groups);
  groups = static_cast<std::size_t>(static_cast<double>(groups) * settings.seconds / seconds) + 1;
  fmt::print("{} groups of 100 µs on {}\n", groups, settings.device);
  return compare(*lab, settings.rounds, warm_up, job_of(groups));
}

class EmptyJobs {
 public:
  explicit EmptyJobs(const Lab& lab)
      : empty_(
            cotenant::Client({.socket = lab.path("socket"), .daemon_fed = true}).kernel("empty")) {}

  void run(std::uint64_t count) const {
    std::vector<cotenant::Future> window(1024);
    for (std::uint64_t i = 0; i < count + window.size(); ++i) {
      cotenant::Future& job = window[i % window.size()];
      if (job.valid()) job.get();
      job = i < count ? empty_() : cotenant::Future();
    }
  }

 private:
  cotenant::Kernel empty_;
};

Result<void> measure_jobs(const Settings& settings) {
  CT_ASSIGN(const auto lab, Lab::open());
  const EmptyJobs jobs(*lab);
  constexpr std::uint64_t kTrialJobs = 10'000;
  jobs.run(kTrialJobs);
  const auto count = static_cast<std::uint64_t>(kTrialJobs * settings.seconds /
                                                seconds_of([&] { jobs.run(kTrialJobs); })) +
                     1;
  fmt::print("{} empty jobs through the daemon\n", count);
  // At full speed, the warm-up touches all of a new ring.
  const auto work = [&] { jobs.run(count); };
  return compare(*lab, settings.rounds, work, work);
}

Result<void> measure_memory(const Settings& settings) {
  CT_ASSIGN(const auto on, Lab::open());
  CT_ASSIGN(const auto off, Lab::open());
  CT_TRY(off->reconfigure(kRingOff));
  const std::array jobs{EmptyJobs(*off), EmptyJobs(*on)};
  fmt::print(
      "The daemon's resident memory\n\n| Jobs | Ring off, MB | Ring on, MB |\n|---|---|---|\n");
  std::uint64_t done = 0;
  for (const std::uint64_t percent : {0, 1, 5, 10, 25, 50, 75, 100}) {
    const std::uint64_t more = settings.jobs * percent / 100 - done;
    for (const EmptyJobs& side : jobs) side.run(more);
    CT_ASSIGN(const double without, off->resident_megabytes());
    CT_ASSIGN(const double with, on->resident_megabytes());
    fmt::print("| {} | {:.1f} | {:.1f} |\n", done += more, without, with);
  }
  return {};
}

Result<void> run_parts(std::span<char*> words) {
  Settings settings;
  CT_ASSIGN(const auto parts,
            parse_words(words, {{"--on", text(settings.device)},
                                {"--rounds", number(settings.rounds, 1, 1000)},
                                {"--seconds", number(settings.seconds, 0.01, 10)},
                                {"--jobs", number(settings.jobs, 100, 1'000'000'000)}}));
  return run_named(parts, {{"groups", [&] { return measure_groups(settings); }},
                           {"jobs", [&] { return measure_jobs(settings); }},
                           {"memory", [&] { return measure_memory(settings); }}});
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_trace", kUsage, {argv + 1, argv + argc}, run_parts);
}
