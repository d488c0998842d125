// bench_gpu_schedule: a jobs file, run live under cotenant's policies, plain streams and MPS.
#include <cmath>

#include "bench/gpu/schedule_report.hpp"
#include "bench/gpu/trial.hpp"
#include "bench/options.hpp"
#include "bench/support.hpp"
#include "formats/csv.hpp"
#include "samples/samples.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage =
    R"(usage: bench_gpu_schedule JOBS.csv [CONTENDER...] [OPTION...] [-- OPTION OF cotenant serve...]

Runs the jobs under each contender in turn, once for each seed. A policy gets a new daemon every
time, and its outputs are verified. The peers run only the probes, and count their groups.

contenders (by default planner, fcfs-random, serial, one-slot and, if they can run, streams and mps):
  POLICY              as for `cotenant serve --policy`
  streams:N           one CUDA process whose N streams take jobs in order of arrival
  mps:N@PERCENT       N MPS clients that do so, each with that share of the SMs
  streams, mps        the best of a sweep

options:
  --seeds 1,2,3             the daemon's; the peers repeat as often
  --on gpu0                 or cpu, where energy is unknown
  --scale 1                 multiplies every job's groups and arrival
  --json FILE               rewritten after every run
  --observations FOLDER     saves what each daemon measured, as CONTENDER-SEED.csv
  --sweep-scale 0.1         the same as --scale, for the sweep
  --streams 8,16,32,48      what the sweep tries, up to 48
  --clients 8,16,24         and for MPS, each with
  --percentages 100,50,35,25,13

examples:
  bench_gpu_schedule examples/jobs/h100-jobs.csv --json results.json
  bench_gpu_schedule examples/jobs/h100-jobs.csv planner:objective=energy mps:8@13 --seeds 1
  bench_gpu_schedule examples/jobs/machsuite.csv --on cpu --scale 0.02 -- --cpu-slots 4
)";

// MPS serves no more clients.
constexpr std::uint32_t kMaxServers = 48;

struct Options {
  std::string jobs;
  std::vector<std::string> contenders;
  std::vector<std::string> serve;
  std::vector<std::uint64_t> seeds{1, 2, 3};
  std::string device = "gpu0";
  double scale = 1;
  std::string json;
  std::string observations;
  double sweep_scale = 0.1;
  std::vector<std::uint32_t> streams{8, 16, 32, 48};
  std::vector<std::uint32_t> clients{8, 16, 24};
  std::vector<std::uint32_t> percentages{100, 50, 35, 25, 13};

  bool on_cpu() const { return device == "cpu"; }
};

Result<Options> parse_options(std::span<char*> words) {
  Options options;
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  if (dashes != words.end()) options.serve.assign(dashes + 1, words.end());
  CT_ASSIGN(const auto plain,
            parse_words({words.begin(), dashes},
                        {{"--seeds", numbers(options.seeds, 0, UINT64_MAX)},
                         {"--on", text(options.device)},
                         {"--scale", number(options.scale, 1e-6, 1e3)},
                         {"--json", text(options.json)},
                         {"--observations", text(options.observations)},
                         {"--sweep-scale", number(options.sweep_scale, 1e-6, 1)},
                         {"--streams", numbers(options.streams, 1, kMaxServers)},
                         {"--clients", numbers(options.clients, 1, kMaxServers)},
                         {"--percentages", numbers(options.percentages, 1, 100)}}));
  if (plain.empty()) return fail(COTENANT_INVALID, "name a jobs file; see --help");
  if (!options.on_cpu() && options.device != "gpu0") {
    return fail(COTENANT_INVALID, "--on takes gpu0 or cpu; CUDA_VISIBLE_DEVICES chooses the GPU");
  }
  options.jobs = plain[0];
  options.contenders.assign(plain.begin() + 1, plain.end());
  return options;
}

std::vector<formats::JobRow> scaled(Jobs jobs, double scale) {
  std::vector<formats::JobRow> rows(jobs.begin(), jobs.end());
  for (formats::JobRow& row : rows) {
    row.groups = std::max<std::int64_t>(std::llround(static_cast<double>(row.groups) * scale), 1);
    row.arrival_s = (row.arrival_s - jobs[0].arrival_s) * scale;
  }
  return rows;
}

Result<std::vector<formats::JobRow>> read_jobs(const Options& options) {
  CT_ASSIGN(const std::string bytes, os::read_file(options.jobs, formats::kMaxCsvBytes));
  const auto kernels = samples::machsuite_kernels();
  const auto file = formats::parse_jobs(bytes, {.kernels = {kernels.begin(), kernels.end()}});
  if (!file) return fail(file.error().status, "{}: {}", options.jobs, file.error().message);
  for (const std::string& note : file->notes) fmt::print(stderr, "{}: {}\n", options.jobs, note);
  return scaled(file->jobs, options.scale);
}

struct Contender {
  std::string name;
  std::optional<PeerSetup> peer;  // with no servers until its sweep
};

Result<Contender> parse_contender(const std::string& name) {
  std::string_view rest = name;
  const std::string_view family = take_until(rest, ':');
  const bool mps = family == "mps";
  if (!mps && family != "streams") return Contender{name, std::nullopt};
  PeerSetup peer{0, mps ? 100U : 0U};
  if (family == name) return Contender{name, peer};
  if (number(peer.servers, 1, kMaxServers)(take_until(rest, '@')) &&
      (mps ? number(peer.percentage, 1, 100)(rest) : rest.empty())) {
    return Contender{name, peer};
  }
  return fail(COTENANT_INVALID, "'{}' should be like streams:8 or mps:16@25, with at most {}",
              printable(name), kMaxServers);
}

Result<std::vector<Contender>> choose_contenders(const Options& options, Jobs jobs) {
  Result<void> peers_can_run = check_peers_can_run(jobs);
  if (options.on_cpu()) peers_can_run = fail(COTENANT_INVALID, "streams and mps need a GPU");
  std::vector<std::string> names = options.contenders;
  if (names.empty()) {
    names = {"planner", "fcfs-random", "serial", "one-slot"};
    if (peers_can_run) names.insert(names.end(), {"streams", "mps"});
  }
  std::vector<Contender> contenders;
  for (const std::string& name : names) {
    CT_ASSIGN(contenders.emplace_back(), parse_contender(name));
    if (contenders.back().peer) CT_TRY(peers_can_run);
  }
  return contenders;
}

class Benchmark {
 public:
  Benchmark(const Options& options, Jobs jobs, const EnergyCounter* counter)
      : options_(options), jobs_(jobs), counter_(counter) {}

  // A contender that fails is noted and dropped, and the others still run.
  Result<Scoreboard> run(std::vector<Contender> contenders) {
    for (Contender& contender : contenders) {
      if (contender.peer && contender.peer->servers == 0) tune(contender);
      board_.standings.push_back({contender.name, {}});
    }
    CT_TRY(save());
    for (std::size_t round = 0; round < options_.seeds.size(); ++round) {
      const std::uint64_t seed = options_.seeds[round];
      for (std::size_t i = 0; i < contenders.size(); ++i) {
        Standing& standing = board_.standings[i];
        if (standing.trials.size() < round) continue;
        if (const auto trial = try_once(contenders[i], seed)) {
          fmt::print("{}", to_line(standing.name, seed, *trial));
          standing.trials.emplace_back(seed, *trial);
        } else {
          note(standing.name, trial.error());
        }
        CT_TRY(save());
      }
    }
    return board_;
  }

 private:
  // All the jobs, made shorter, have the same mixture and tail as in full; the first few would not.
  void tune(Contender& contender) {
    const bool mps = contender.peer->percentage != 0;
    const std::vector<std::uint32_t>& counts = mps ? options_.clients : options_.streams;
    const std::vector<formats::JobRow> jobs = scaled(jobs_, options_.sweep_scale);
    double best_s = INFINITY;
    const auto sweep = [&](std::uint32_t percentage) -> Result<void> {
      CT_ASSIGN(const auto peers,
                Peers::start({std::ranges::max(counts), percentage}, jobs.size()));
      for (const std::uint32_t servers : counts) {
        const PeerSetup setup{servers, percentage};
        CT_ASSIGN(const Trial trial, peers->run(jobs, servers, nullptr));
        fmt::print("sweep   {:28} makespan {:.3f} s\n", setup.name(), trial.makespan_s);
        board_.sweep.emplace_back(setup.name(), trial.makespan_s);
        if (trial.makespan_s >= best_s) continue;
        best_s = trial.makespan_s;
        contender = {setup.name(), setup};
      }
      return {};
    };
    for (const std::uint32_t percentage : mps ? options_.percentages : std::vector{0U}) {
      if (const auto swept = sweep(percentage); !swept) note("the sweep", swept.error());
    }
  }

  Result<Trial> try_once(const Contender& contender, std::uint64_t seed) const {
    if (const auto& peer = contender.peer) {
      if (peer->servers == 0) return fail(COTENANT_SYSTEM, "no setting of its sweep ran");
      CT_ASSIGN(const auto peers, Peers::start(*peer, jobs_.size()));
      return peers->run(jobs_, peer->servers, counter_);
    }
    DaemonSetup setup{options_.serve, options_.device};
    setup.arguments.insert(setup.arguments.end(),
                           {"--policy", contender.name, "--seed", std::to_string(seed)});
    if (options_.on_cpu()) setup.arguments.emplace_back("--no-gpu");
    if (!options_.observations.empty()) {
      std::string name = contender.name;
      std::ranges::replace_if(
          name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
      setup.observations_path = fmt::format("{}/{}-{}.csv", options_.observations, name, seed);
    }
    return run_on_daemon(jobs_, setup, counter_);
  }

  void note(std::string_view name, const Error& error) {
    board_.failures.push_back(fmt::format("{}: {}", printable(name), error.message));
    fmt::print(stderr, "{}\n", board_.failures.back());
  }

  Result<void> save() const {
    if (options_.json.empty()) return {};
    return os::write_file(options_.json, {to_json(board_)});
  }

  const Options& options_;
  Jobs jobs_;
  const EnergyCounter* counter_;
  Scoreboard board_;
};

Result<void> run_and_report(std::span<char*> words) {
  CT_ASSIGN(const Options options, parse_options(words));
  CT_ASSIGN(const auto jobs, read_jobs(options));
  CT_ASSIGN(auto contenders, choose_contenders(options, jobs));
  if (!options.json.empty()) CT_TRY(check_output(options.json, options.jobs));
  if (!options.observations.empty()) CT_TRY(os::make_folders(options.observations));
  const auto counter = options.on_cpu() ? std::nullopt : open_counter_or_warn();
  CT_ASSIGN(const Scoreboard board,
            Benchmark(options, jobs, counter ? &*counter : nullptr).run(std::move(contenders)));
  fmt::print("{}", to_table(board));
  if (board.failures.empty()) return {};
  return fail(COTENANT_SYSTEM, "not every contender was measured");
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_gpu_schedule", kUsage, {argv + 1, argv + argc}, run_and_report);
}
