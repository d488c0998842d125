#include "cli/demo_trial.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/rng.hpp"
#include "os/clock.hpp"
#include "replay/memory.hpp"

namespace ct::cli {
namespace {

struct DemoTenant {
  const char* name;
  std::array<const char*, 3> kernels;
};

// Each has work that is bound by computing, and work that is bound by memory.
constexpr std::array<DemoTenant, 4> kTenants = {{{"vision", {"stencil2d", "gemm", "triad"}},
                                                 {"physics", {"knn", "strided", "fma"}},
                                                 {"genomics", {"nw", "merge", "chase"}},
                                                 {"analytics", {"aes", "gather", "histogram"}}}};
constexpr std::size_t kKernelsPerTenant = kTenants[0].kernels.size();
constexpr std::array kPolicies = {"planner", "fcfs-random", "serial", "one-slot"};

constexpr std::size_t kJobsPerRound = 120;
constexpr std::size_t kMaxRepeats = 5;
constexpr double kRoundSeconds = 0.33;

// No further repeat starts that would end after the usual time or, while there are too few to
// judge the noise by, after the latest.
constexpr double kUsualEndSeconds = 9;
constexpr double kLatestEndSeconds = 14;
constexpr std::size_t kEnoughRepeats = 3;

// Poisoning and checking more than this would take longer than the jobs.
constexpr std::uint64_t kMeanJobOutputBytes = std::uint64_t{2} << 20U;

Result<replay::Cast> make_cast(const PrivateDaemon& daemon, const replay::Catalog& catalog,
                               const replay::DeviceEntry& device, std::uint64_t seed) {
  replay::Cast cast{.socket = daemon.socket(),
                    .max_jobs = kJobsPerRound,
                    .output_budget_bytes = replay::available_memory_bytes() / 2};
  for (const DemoTenant& tenant : kTenants) {
    cast.labels.emplace_back(tenant.name);
    for (const char* name : tenant.kernels) {
      CT_ASSIGN(const replay::KernelEntry kernel, replay::find_kernel(catalog, name));
      CT_ASSIGN(replay::Material material, replay::Material::make(kernel, {&device, 1}, "", seed));
      cast.materials.push_back(std::move(material));
    }
  }
  return cast;
}

class Trial {
 public:
  Trial(const PrivateDaemon& daemon, replay::Crew& crew, const DemoOptions& options,
        DemoResult& result)
      : daemon_(daemon), crew_(crew), options_(options), result_(result) {}

  Result<void> run() {
    CT_TRY(calibrate());
    // The same processes and buffers serve every round, so this spares all policies alike the page
    // faults of a first use. It also shows the model its first mixes.
    CT_ASSIGN(const std::vector<replay::Job> jobs, warm_up());
    for (const char* policy : kPolicies) result_.policies.push_back({policy});
    for (std::size_t repeat = 0; repeat < kMaxRepeats;) {
      const double before_s = elapsed_s();
      // Each repeat starts with another policy, so that drift favours none.
      for (std::size_t i = 0; i < kPolicies.size(); ++i) {
        CT_TRY(measure(jobs, result_.policies[(repeat + i) % kPolicies.size()]));
      }
      const double next_end_s = 2 * elapsed_s() - before_s;
      if (next_end_s > (++repeat < kEnoughRepeats ? kLatestEndSeconds : kUsualEndSeconds)) break;
    }
    return {};
  }

 private:
  double elapsed_s() const { return to_seconds(os::now() - options_.began); }
  std::size_t kernels() const { return crew_.cast().materials.size(); }

  static replay::Job job_of(std::size_t kernel, double groups) {
    return {.process = static_cast<std::uint32_t>(kernel / kKernelsPerTenant),
            .material = static_cast<std::uint32_t>(kernel),
            .groups = static_cast<std::uint64_t>(std::max(1.0, std::round(groups)))};
  }

  // How many groups keep one slot busy for that long, within the bound on outputs.
  double groups_for(std::size_t kernel, double slot_s) const {
    const std::uint64_t most =
        kMeanJobOutputBytes / crew_.cast().materials[kernel].written_bytes(1);
    return std::min(slot_s / group_s_[kernel], static_cast<double>(most));
  }

  Result<replay::Round> play(const std::string& policy, std::span<const replay::Job> jobs) {
    CT_TRY(daemon_.set_policy(policy));
    CT_ASSIGN(replay::Round round, crew_.run(jobs, options_.watcher));
    for (const replay::Outcome& outcome : round.outcomes) result_.tally.add(outcome.verdict);
    result_.problems = round.problems;
    if (!result_.tally.all_well()) return fail(COTENANT_KERNEL_FAILED, "a job went wrong");
    return round;
  }

  // Times each kernel by itself on all slots. The first pass also sets up every slot's scratch
  // memory, so only the later, longer ones tell the time of a group.
  Result<void> calibrate() {
    const double slots = result_.device.slots;
    for (const double pass_s : {0.0, 0.002, 0.005}) {
      std::vector<replay::Job> jobs;
      for (std::size_t kernel = 0; kernel < kernels(); ++kernel) {
        jobs.push_back(
            job_of(kernel, pass_s == 0 ? 2 * slots
                                       : std::max(2 * slots, groups_for(kernel, pass_s * slots))));
      }
      CT_ASSIGN(const replay::Round round, play("serial", jobs));
      group_s_.resize(kernels(), HUGE_VAL);
      for (std::size_t kernel = 0; kernel < kernels(); ++kernel) {
        // The fastest pass counts: disturbances only ever add time.
        const double busy_s = std::max(to_seconds(round.outcomes[kernel].busy), 1e-6);
        group_s_[kernel] =
            std::min(group_s_[kernel], busy_s / static_cast<double>(jobs[kernel].groups));
      }
    }
    return {};
  }

  // Equally many jobs of each kernel, shuffled, all arriving at once, from 0.1 to 1.9 of the mean.
  std::vector<replay::Job> make_workload(double scale) const {
    const double mean_slot_s = kRoundSeconds * result_.device.slots / kJobsPerRound;
    Rng rng(options_.seed);
    std::vector<replay::Job> jobs;
    for (std::size_t i = 0; i < kJobsPerRound; ++i) {
      const std::size_t kernel = i % kernels();
      jobs.push_back(
          job_of(kernel, groups_for(kernel, mean_slot_s) * scale * (0.1 + 1.8 * rng.uniform())));
      std::swap(jobs[i], jobs[rng.below(i + 1)]);
    }
    return jobs;
  }

  // Returns the workload, made smaller if the machine proves slower than it seemed.
  Result<std::vector<replay::Job>> warm_up() {
    std::vector<replay::Job> jobs = make_workload(1);
    const double before_s = elapsed_s();
    CT_TRY(play("serial", jobs));
    const double round_s = elapsed_s() - before_s;
    const double affordable_s =
        (kLatestEndSeconds - elapsed_s()) / (kEnoughRepeats * kPolicies.size() + 2);
    if (round_s > affordable_s) {
      jobs = make_workload(std::max(affordable_s, 0.1) / round_s);
    }
    CT_TRY(play("one-slot", jobs));
    return jobs;
  }

  Result<void> measure(std::span<const replay::Job> jobs, PolicyRuns& runs) {
    CT_ASSIGN(const replay::Round round, play(runs.policy, jobs));
    const replay::Timing timing =
        replay::summarise(jobs, round.outcomes).timing.value_or(replay::Timing{});
    runs.makespan_s.push_back(timing.makespan_s);
    runs.mean_response_s.push_back(timing.mean_response_s);
    return {};
  }

  const PrivateDaemon& daemon_;
  replay::Crew& crew_;
  const DemoOptions& options_;
  DemoResult& result_;
  std::vector<double> group_s_;  // by kernel, with all slots running it
};

}  // namespace

Result<DemoResult> run_trial(const PrivateDaemon& daemon, const DemoOptions& options) {
  CT_ASSIGN(const replay::Catalog catalog, replay::fetch_catalog(daemon.socket()));
  CT_ASSIGN(const auto devices, replay::find_devices(catalog, options.device));
  CT_ASSIGN(replay::Cast cast, make_cast(daemon, catalog, devices[0], options.seed));
  DemoResult result{devices[0], cast.labels.size(), cast.materials.size(), kJobsPerRound};
  CT_ASSIGN(const auto crew, replay::Crew::start(std::move(cast)));
  const Result<void> ran = Trial(daemon, *crew, options, result).run();
  if (!result.tally.all_well()) {
    result.policies.clear();
    return result;
  }
  CT_TRY(ran);
  CT_ASSIGN(result.learned, replay::fetch_model(daemon.socket()));
  std::erase_if(result.learned, [&](const replay::ModelEntry& entry) {
    return entry.device != result.device.name;
  });
  std::ranges::sort(result.learned, {}, &replay::ModelEntry::kernel);
  return result;
}

}  // namespace ct::cli
