#include "daemon/event_loop.hpp"

#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>

#include "daemon/log.hpp"
#include "daemon/power.hpp"
#include "daemon/server.hpp"
#include "daemon/tracing.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"
#include "os/turns.hpp"
#include "os/vigil.hpp"

namespace ct::daemon {
namespace {

using Turn = os::Poller::Turn;

// Beyond the time that commands have after SIGTERM.
constexpr Nanos kClosingTime = std::chrono::seconds(5);

// For the first steps of the meters, which give their idle power.
constexpr Nanos kIdlePatience = std::chrono::milliseconds(2500);

// The least that Linux allows, so that the daemon goes first when it wakes.
constexpr Nanos kLoopTurn = std::chrono::microseconds(100);

class Loop {
 public:
  Loop(Node& node, const LoopParts& parts)
      : node_(node), parts_(parts), server_(node, parts.poller) {}

  Result<void> run() {
    os::ask_for_turns_of(kLoopTurn);
    CT_TRY(watch(parts_.signals.get(), [this] { return on_signals(); }));
    CT_TRY(watch(parts_.journal.committed_fd(),
                 [this] { return parts_.journal.deliver() ? Turn::again : Turn::done; }));
    CT_TRY(watch(node_.trainer.updated_fd(), [this] { return on_models(); }));
    Power& power = node_.monitor.power();
    CT_TRY(watch(power.sampler().ready_fd(), [&] {
      power.take_readings(node_);
      return Turn::done;
    }));

    // Clients are served only once a policy's program has proved that it runs.
    std::optional<Result<void>> policy_set;
    node_.policies.change(node_.options.policy, "",
                          [&](const Result<void>& set) { policy_set = set; });
    while (!policy_set && !stopping_) turn();
    if (!policy_set) return {};
    CT_TRY(*policy_set);
    for (const Nanos until = os::now() + kIdlePatience;
         !power.knows_idleness() && os::now() < until;)
      turn(until);
    power.reconfigure();
    serving_ = true;
    step();
    // What a crash has left is settled before anyone can ask.
    bool settled = false;
    node_.commands.spool().flush([&](const Result<void>& /*stored*/) { settled = true; });
    for (step(); !settled;) turn();

    CT_TRY(server_.start(parts_.endpoints));
    CT_TRY(node_.web.start(parts_.poller, parts_.launcher));
    if (const std::string address = node_.web.address(); !address.empty()) {
      log({"http", {{"address", address}}},
          "the dashboard is at {}; `cotenant dashboard` gives the link with its token", address);
    }
    if (node_.options.on_ready) node_.options.on_ready(node_.devices);
    while (!stopping_ && !parts_.launcher.failure()) turn();
    close();
    if (const auto& failure = parts_.launcher.failure()) return fail(*failure);
    return {};
  }

 private:
  Result<void> watch(int fd, os::Poller::Handler handler) {
    CT_ASSIGN(watches_.emplace_back(), parts_.poller.watch(fd, EPOLLIN, std::move(handler)));
    return {};
  }

  Turn on_signals() {
    for (signalfd_siginfo signal{}; ::read(parts_.signals.get(), &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo == SIGHUP) {
        reload();
      } else if (signal.ssi_signo != SIGCHLD) {
        stopping_ = true;
      }
    }
    for (siginfo_t ended{};
         ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
         ended = {}) {
      if (!node_.policies.reap(ended.si_pid)) os::wait_for_exit(ended.si_pid);
    }
    return Turn::done;
  }

  void reload() {
    // It makes deleted sockets again, with or without a file.
    std::ignore = parts_.endpoints.update(node_.config);
    if (node_.options.config_file.empty()) return;
    const auto warnings = node_.configurator.reload();
    if (!warnings)
      return log_error({"reload_failed"}, "{}; the configuration stays as it was",
                       warnings.error().message);
    for (const std::string& warning : *warnings) warn({"config_warning"}, "{}", warning);
    log({"reloaded"}, "reloaded {}", node_.options.config_file);
  }

  Turn on_models() {
    node_.trainer.deliver([&](DeviceIndex device, const DeviceModel::Snapshot& model) {
      node_.monitor.power().set_model(node_, device, model.predictor);
      Tracing& tracing = node_.monitor.tracing();
      const std::string& name = node_.devices[device].name;
      tracing.note(trace::Quantity::phase, name, os::now(), raw(model.phase));
      if (model.error_percent)
        tracing.note(trace::Quantity::error, name, os::now(), *model.error_percent);
    });
    return Turn::done;
  }

  void step() {
    node_.policies.step();
    const Nanos now = os::now();
    node_.monitor.step(node_, now);
    // Until then, a policy that fails to start would cost the waiting jobs that had been launched.
    if (!serving_) return;
    node_.tenants.step(now);
    node_.slots.step(now);
    node_.streams.step(now);
    parts_.launcher.step(now);
    node_.commands.step();
    node_.dispatcher.step();
    node_.web.step(now);
    parts_.journal.step();
  }

  void turn(Nanos latest = Nanos::max()) {
    for (const auto deadline : {node_.dispatcher.next_deadline(), node_.tenants.next_deadline(),
                                node_.slots.next_deadline(), node_.commands.next_deadline(),
                                parts_.launcher.next_deadline(), node_.monitor.next_deadline(),
                                node_.web.next_deadline(), node_.streams.next_deadline()}) {
      if (serving_ && deadline) latest = std::min(latest, *deadline);
    }
    latest = std::min(latest, node_.policies.next_deadline().value_or(latest));
    const auto has_news = [&] { return parts_.poller.turn(Nanos{}) || os::now() >= latest; };
    if (!vigil_.keep(node_.dispatcher.last_end_but_one(), has_news))
      parts_.poller.turn(latest == Nanos::max() ? std::nullopt : std::optional(latest));
    step();
  }

  void close() {
    node_.commands.close();
    const Nanos until = os::now() + node_.config.kill_after + kClosingTime;
    for (step(); node_.commands.spool().is_busy() && os::now() < until;) turn(until);
    node_.monitor.close(node_);
    node_.tenants.save(os::now());
  }

  Node& node_;
  const LoopParts& parts_;
  Server server_;
  std::vector<os::Poller::Watch> watches_;
  os::Vigil vigil_;
  bool serving_ = false;
  bool stopping_ = false;
};

}  // namespace

Result<void> run_loop(Node& node, const LoopParts& parts) { return Loop(node, parts).run(); }

}  // namespace ct::daemon
