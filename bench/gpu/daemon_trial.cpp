// The clients are those of `cotenant replay`, in threads, so that the energy counter can choose the
// start.
#include <algorithm>
#include <mutex>
#include <thread>

#include "bench/gpu/trial.hpp"
#include "bench/support.hpp"
#include "os/process.hpp"
#include "replay/memory.hpp"
#include "replay/plan.hpp"
#include "replay/summary.hpp"
#include "replay/tenant.hpp"

namespace ct::bench {
namespace {

class Clients {
 public:
  explicit Clients(const replay::Plan& plan)
      : plan_(plan), outcomes_(plan.jobs.size()), tenants_(plan.cast.labels.size()) {}

  Result<void> prepare(const std::string& socket) {
    const std::uint64_t available = replay::available_memory_bytes();
    CT_ASSIGN(const replay::Allowances allowances,
              replay::share_memory(plan_.jobs, plan_.cast.materials, tenants_.size(), available / 2,
                                   available));
    if (!allowances.all_fit) {
      return fail(COTENANT_LIMIT, "the jobs' outputs do not all fit in memory; lower --scale");
    }
    return on_all([&](std::uint32_t i) {
      const replay::Tenant::Reports reports{outcomes_, &ended_,
                                            [this](const std::string& text) { complain(text); }};
      tenants_[i].emplace(socket, plan_.cast.labels[i], plan_.cast.materials, reports);
      tenants_[i]->prepare(plan_.jobs, i, allowances.output_bytes[i]);
    });
  }

  // Returns when the last job ended.
  Result<Nanos> run(Nanos start) {
    CT_TRY(on_all([&](std::uint32_t i) { tenants_[i]->run(start); }));
    return start + std::ranges::max(outcomes_, {}, &replay::Outcome::finished).finished;
  }

  Result<replay::Timing> verify() {
    CT_TRY(on_all([&](std::uint32_t i) { tenants_[i]->verify(); }));
    const replay::Summary summary = replay::summarise(plan_.jobs, outcomes_);
    if (summary.tally.verified == summary.tally.jobs) return *summary.timing;
    return fail(COTENANT_INVALID, "only {} of {} jobs have outputs that can be verified",
                summary.tally.verified, summary.tally.jobs);
  }

 private:
  Result<void> on_all(const std::function<void(std::uint32_t)>& step) {
    std::vector<std::jthread> threads(tenants_.size());
    for (std::uint32_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, i] {
        try {
          step(i);
        } catch (const std::exception& error) {
          complain(error.what());
        }
      });
    }
    threads.clear();
    if (first_problem_.empty()) return {};
    return fail(COTENANT_SYSTEM, "{}", first_problem_);
  }

  void complain(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (first_problem_.empty()) first_problem_ = text;
  }

  const replay::Plan& plan_;
  std::vector<replay::Outcome> outcomes_;
  std::atomic<std::uint64_t> ended_ = 0;
  std::mutex mutex_;
  std::string first_problem_;
  std::vector<std::optional<replay::Tenant>> tenants_;
};

Result<void> save_observations(const Daemon& daemon, const std::string& path) {
  CT_ASSIGN(const os::Output output,
            os::run({.argv = {sibling_program("cotenant"), "model", "observations", "-o", path},
                     .environment = daemon.environment()}));
  // The run itself still counts.
  if (output.status != 0) fmt::print(stderr, "{} was not written: {}", path, output.text);
  return {};
}

}  // namespace

Result<Trial> run_on_daemon(Jobs jobs, const DaemonSetup& setup, const EnergyCounter* counter) {
  CT_ASSIGN(const auto daemon, Daemon::start(setup.arguments));
  CT_ASSIGN(const replay::Catalog catalog, replay::fetch_catalog(daemon->socket()));
  CT_ASSIGN(const replay::Plan plan, replay::make_plan(jobs, catalog, {.device = setup.device}));
  Clients clients(plan);
  CT_TRY(clients.prepare(daemon->socket()));

  CT_ASSIGN(const EnergyWindow window, EnergyWindow::open(counter));
  CT_ASSIGN(const Nanos end, clients.run(window.start()));
  CT_ASSIGN(const auto energy_j, window.close(end));

  CT_ASSIGN(const replay::Timing timing, clients.verify());
  if (!setup.observations_path.empty()) CT_TRY(save_observations(*daemon, setup.observations_path));
  return Trial{to_seconds(end - window.start()), timing.mean_response_s, energy_j};
}

}  // namespace ct::bench
