// Empty calls on cotenant and on StarPU, in alternating rounds. Usage: bench_dispatch [ROUNDS]
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "core/statistics.hpp"
#include "core/text.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"
#include "os/process.hpp"

namespace ct::bench {
namespace {

using Json = nlohmann::json;

struct Contender {
  std::string name;
  std::vector<std::string> environment{};
  std::vector<double> rates{};
  std::vector<double> trips_us{};

  void record(const Json& result) {
    rates.push_back(result.at("jobs_per_s"));
    trips_us.push_back(result.at("round_trip_us"));
  }
  double rate() const { return spread_of(rates).median; }
  double trip_us() const { return spread_of(trips_us).median; }
};

// `argv[0]` names a program beside this one.
Result<Json> run_sibling(std::vector<std::string> argv,
                         const std::vector<std::string>& environment) {
  argv[0] = std::filesystem::path(os::own_program()).replace_filename(argv[0]);
  CT_ASSIGN(const os::Fd quiet, os::open_null());
  CT_ASSIGN(
      const os::Output output,
      os::run({.argv = argv, .fds = {{STDERR_FILENO, quiet.get()}}, .environment = environment}));
  if (output.status != 0)
    return fail(COTENANT_SYSTEM, "{} {}", argv[0], os::describe_exit(output.status));
  return Json::parse(output.text);
}

// Each policy with one worker, with a core left for the submitter, and with all cores.
std::vector<Contender> starpu_setups(const std::string& home) {
  const unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<Contender> setups;
  for (const char* policy : {"eager", "dmda", "lws"}) {
    for (const unsigned workers : std::set{1U, std::max(cores - 1, 1U), cores}) {
      std::vector<std::string> environment{"STARPU_HOME=" + home,
                                           "STARPU_SILENT=1",
                                           "STARPU_NCUDA=0",
                                           "STARPU_NOPENCL=0",
                                           fmt::format("STARPU_SCHED={}", policy),
                                           fmt::format("STARPU_NCPU={}", workers)};
      if (workers < cores)
        environment.push_back(fmt::format("STARPU_MAIN_THREAD_CPUID={}", cores - 1));
      setups.push_back(
          {fmt::format("StarPU {}, {} of {} cores", policy, workers, cores), environment});
    }
  }
  return setups;
}

void print(const Contender& contender) {
  const Spread rate = spread_of(contender.rates);
  const Spread trip = spread_of(contender.trips_us);
  fmt::print("{:<30} {:>7.3f} M/s ({:.3f} to {:.3f}) {:>8.2f} us ({:.2f} to {:.2f})\n",
             contender.name, rate.median * 1e-6, rate.lowest * 1e-6, rate.highest * 1e-6,
             trip.median, trip.lowest, trip.highest);
}

Result<void> compare(std::uint64_t rounds) {
  CT_ASSIGN(const os::TempFolder folder, os::TempFolder::create());
  Contender leased{"cotenant, leased", {"COTENANT_SOCKET=" + folder.path() + "/none"}};
  Contender fed{"cotenant, daemon-fed"};
  std::vector<Contender> peers = starpu_setups(folder.path());
  for (std::uint64_t round = 1; round <= rounds; ++round) {
    fmt::print(stderr, "round {} of {}\n", round, rounds);
    CT_ASSIGN(const Json ours,
              run_sibling({"cotenant", "bench", "dispatch", "--repeats", "1"}, leased.environment));
    leased.record(ours);
    fed.record(ours.at("daemon_fed"));
    for (Contender& peer : peers) {
      CT_ASSIGN(const Json theirs, run_sibling({"bench_starpu"}, peer.environment));
      peer.record(theirs);
    }
  }
  fmt::print("Medians of {} rounds, with their range: pipelined rate, then round trip\n", rounds);
  for (const Contender& peer : peers) print(peer);
  const double best_rate = std::ranges::max(peers, {}, &Contender::rate).rate();
  const double best_trip_us = std::ranges::min(peers, {}, &Contender::trip_us).trip_us();
  for (const Contender& ours : {leased, fed}) {
    print(ours);
    fmt::print("  against StarPU's best of each: {:.2f}x the rate, {:.2f}x the round trip\n",
               ours.rate() / best_rate, ours.trip_us() / best_trip_us);
  }
  return {};
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  const std::uint64_t rounds = argc > 1 ? ct::parse_unsigned(argv[1]).value_or(0) : 7;
  const auto done = rounds == 0 ? ct::fail(COTENANT_INVALID, "usage: bench_dispatch [ROUNDS]")
                                : ct::bench::compare(rounds);
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
