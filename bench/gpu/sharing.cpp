// bench_gpu_sharing: eight tenants with different kernels share one GPU, as plain processes, under
// MPS and through cotenant. docs/benchmarks.md explains the measures.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "bench/gpu/crew.hpp"
#include "bench/gpu/report.hpp"
#include "bench/gpu/servers.hpp"
#include "core/text.hpp"

namespace ct::bench {
namespace {

constexpr const char* kUsage =
    "usage: bench_gpu_sharing [--repetitions 3] [--work-ms 250] [--window-ms 300] [--json FILE]\n"
    "                         [--without processes|mps|cotenant]... [--gpu-slots N]...";

constexpr double kBatchSeconds = 1e-3;
constexpr std::uint32_t kWarmUpJobs = 32;  // so that every slot gets one

// No tenant has run this many times faster than its one stream alone, so none runs out of work.
constexpr double kWindowsOfWork = 12;

struct Options {
  std::uint64_t repetitions = 3;
  std::uint64_t work_ms = 250;
  std::uint64_t window_ms = 300;
  std::string json;
  std::vector<std::string> without;
  std::vector<std::uint64_t> gpu_slots;  // splits to try the planner on, besides the default one

  bool wants(std::string_view family) const { return std::ranges::count(without, family) == 0; }
};

Result<Options> parse_options(std::span<char*> words) {
  Options options;
  for (; words.size() >= 2; words = words.subspan(2)) {
    const std::string_view name = words[0];
    const std::string value = words[1];
    const std::uint64_t number = parse_unsigned(value).value_or(0);
    const bool sensible = number > 0 && number <= 10'000;
    if (name == "--json") {
      options.json = value;
    } else if (name == "--without" &&
               (value == "processes" || value == "mps" || value == "cotenant")) {
      options.without.push_back(value);
    } else if (name == "--gpu-slots" && sensible) {
      options.gpu_slots.push_back(number);
    } else if (name == "--repetitions" && sensible) {
      options.repetitions = number;
    } else if (name == "--work-ms" && sensible) {
      options.work_ms = number;
    } else if (name == "--window-ms" && sensible) {
      options.window_ms = number;
    } else {
      break;
    }
  }
  if (words.empty()) return options;
  return fail(COTENANT_INVALID, "cannot use '{}'\n{}", words[0], kUsage);
}

class Benchmark {
 public:
  explicit Benchmark(Options options)
      : options_(std::move(options)), work_s_(static_cast<double>(options_.work_ms) / 1e3) {}

  // A contender that fails is noted, and the others still run.
  Result<Results> run() {
    CT_TRY(calibrate_and_try_processes());
    const auto note = [&](std::string_view name, const Result<void>& outcome) {
      if (!outcome)
        results_.failures.push_back(fmt::format("{}: {}", name, outcome.error().message));
    };
    if (options_.wants("mps")) note("MPS", try_mps());
    if (!options_.wants("cotenant")) return results_;
    for (const char* policy : {"one-slot", "planner"}) note(policy, try_cotenant(policy, 0));
    for (const std::uint64_t slots : options_.gpu_slots)
      note("planner", try_cotenant("planner", slots));
    return results_;
  }

 private:
  Result<void> calibrate_and_try_processes() {
    CT_ASSIGN(const auto folder, os::TempFolder::create());
    CT_ASSIGN(const auto crew, Crew::start("bench_gpu_peer", {without_mps(folder)}));
    // Waits until every process has finished starting.
    results_.alone_group_s.fill(kBatchSeconds / 8);
    CT_TRY(crew->run(everyone(kBatchSeconds, 1)));
    for (std::size_t tenant = 0; tenant < kKernels.size(); ++tenant) {
      // Each pass sizes the next, and the first ones let the clocks rise.
      for (const double seconds : {0.02, 0.05, 0.1}) {
        CT_ASSIGN(const auto alone, crew->run(std::array{assign(tenant, seconds, 1)}));
        results_.alone_group_s[tenant] = alone[0].seconds / static_cast<double>(alone[0].groups);
      }
    }
    if (!options_.wants("processes")) return {};
    CT_TRY(measure(*crew, {Family::processes, "processes", 1}));
    return measure(*crew, {Family::processes, "processes", kMaxStreams});
  }

  Result<void> try_mps() {
    CT_ASSIGN(const auto server, MpsServer::start());
    for (const int percentage : {100, 50, 35, 25, 13}) {
      auto environment = server->environment();
      if (percentage != 100) {
        environment.push_back(fmt::format("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE={}", percentage));
      }
      CT_ASSIGN(const auto crew, Crew::start("bench_gpu_peer", environment));
      CT_TRY(crew->run(everyone(kBatchSeconds, 1)));
      CT_TRY(server->check_clients(kKernels.size()));
      const std::string name =
          percentage == 100 ? "MPS default" : fmt::format("MPS {}%", percentage);
      CT_TRY(measure(*crew, {Family::mps, name, 1}));
      CT_TRY(measure(*crew, {Family::mps, name, kMaxStreams}));
    }
    return {};
  }

  Result<void> try_cotenant(const std::string& policy, std::uint64_t slots) {
    CT_ASSIGN(const auto daemon,
              Daemon::start({"--policy", policy, "--gpu-slots", std::to_string(slots)}));
    CT_ASSIGN(const auto crew, Crew::start("bench_gpu_tenant", daemon->environment()));
    // Has every slot allocate its scratch, as the peers allocate before they are timed.
    for (std::size_t tenant = 0; tenant < kKernels.size(); ++tenant) {
      CT_TRY(crew->run(std::array{assign(tenant, 0.05, kWarmUpJobs)}));
    }
    const std::string split = slots == 0 ? "" : fmt::format(" /{}", slots);
    return measure(*crew, {Family::cotenant, "cotenant " + policy + split, 1});
  }

  // As many groups as the tenant finishes alone in `seconds`.
  Assignment assign(std::size_t tenant, double seconds, std::uint32_t streams) const {
    const auto groups_in = [&](double time) {
      return static_cast<std::uint64_t>(std::ceil(time / results_.alone_group_s[tenant]));
    };
    return {tenant, {groups_in(seconds), 0, streams, groups_in(kBatchSeconds)}};
  }

  std::vector<Assignment> everyone(double seconds, std::uint32_t streams) const {
    std::vector<Assignment> all(kKernels.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = assign(i, seconds, streams);
    return all;
  }

  Result<Round> play_round(const Crew& crew, std::uint32_t streams) const {
    const Nanos window = std::chrono::milliseconds(options_.window_ms);
    auto endless = everyone(kWindowsOfWork * to_seconds(window), streams);
    for (Assignment& assignment : endless) assignment.order.window_ns = window.count();
    CT_ASSIGN(const auto fixed, crew.run(everyone(work_s_, streams)));
    CT_ASSIGN(const auto steady, crew.run(endless));

    Round round{};
    double alone_s = 0;
    for (std::size_t i = 0; i < kKernels.size(); ++i) {
      const double group_s = results_.alone_group_s[i];
      alone_s += static_cast<double>(fixed[i].groups) * group_s;
      round.finish_s[i] = fixed[i].seconds;
      round.speeds[i] = static_cast<double>(steady[i].groups) * group_s / steady[i].seconds;
    }
    round.throughput = alone_s / std::ranges::max(round.finish_s);
    return round;
  }

  Result<void> measure(const Crew& crew, Contender contender) {
    fmt::print(stderr, "measuring {} with {} stream(s)\n", contender.name, contender.streams);
    CT_TRY(crew.run(everyone(work_s_ / 2, contender.streams)));  // the same warm-up for all
    while (contender.rounds.size() < options_.repetitions) {
      CT_ASSIGN(const Round round, play_round(crew, contender.streams));
      contender.rounds.push_back(round);
    }
    results_.contenders.push_back(std::move(contender));
    return {};
  }

  Options options_;
  double work_s_;
  Results results_;
};

Result<void> run_and_report(std::span<char*> words) {
  CT_ASSIGN(const Options options, parse_options(words));
  CT_ASSIGN(const Results results, Benchmark(options).run());
  fmt::print("{}", to_table(results));
  if (!options.json.empty()) CT_TRY(os::write_file(options.json, {to_json(results)}));
  if (results.failures.empty()) return {};
  return fail(COTENANT_SYSTEM, "not every contender was measured");
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  const auto outcome = ct::bench::run_and_report({argv + 1, argv + argc});
  if (!outcome) fmt::print(stderr, "bench_gpu_sharing: {}\n", outcome.error().message);
  return outcome ? 0 : 1;
}
