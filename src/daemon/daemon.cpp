#include "daemon/daemon.hpp"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <csignal>

#include "core/text.hpp"
#include "daemon/gpu_discovery.hpp"
#include "daemon/listener.hpp"
#include "daemon/server.hpp"
#include "external/policies.hpp"
#include "learn/registry/registry.hpp"

namespace ct::daemon {
namespace {

using Turn = os::Poller::Turn;

Result<os::Fd> take_over_signals() {
  // Whoever started the daemon may have ignored SIGCHLD, which would hide how workers end.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes is then an error, like a full disk
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGCHLD}) sigaddset(&signals, signal);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return os::own(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "create a signalfd");
}

// Each client takes several.
void allow_more_descriptors() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

Result<knowledge::LearnerSettings> learner_settings(const Options& options) {
  CT_ASSIGN(const Training training, parse_training(options.training));
  CT_ASSIGN(const ModelKind model, find_online_model_kind(options.model));
  return knowledge::LearnerSettings{model.make, training, options.seed};
}

std::optional<Nanos> next_deadline(const Node& node) {
  const auto jobs = node.dispatcher.next_deadline();
  const auto policies = node.policies.next_deadline();
  if (jobs && policies) return std::min(jobs, policies);
  return jobs ? jobs : policies;
}

Result<void> run_loop(Node& node, os::Poller& poller, const Listener& listener,
                      const os::Fd& signals) {
  Dispatcher& dispatcher = node.dispatcher;
  bool stopping = false;
  CT_ASSIGN(const auto signal_watch, poller.watch(signals.get(), EPOLLIN, [&] {
    signalfd_siginfo signal{};
    while (::read(signals.get(), &signal, sizeof signal) > 0) {
      stopping = stopping || signal.ssi_signo != SIGCHLD;
    }
    dispatcher.executor().workers().reap([&](pid_t child) { return node.policies.reap(child); });
    return Turn::done;
  }));
  CT_ASSIGN(const auto model_watch, poller.watch(node.trainer.updated_fd(), EPOLLIN, [&] {
    node.trainer.deliver([&](const event::ModelUpdated& update) {
      dispatcher.tell(update);
      node.policies.set_model(update);
    });
    return Turn::done;
  }));
  const auto turn = [&] {
    poller.turn(next_deadline(node));
    node.policies.step();
    dispatcher.step();
  };

  // Clients are served only once a policy's program has proved that it runs.
  std::optional<Result<void>> policy_set;
  node.policies.change(node.options.policy, "", [&](const Result<void>& set) { policy_set = set; });
  while (!policy_set && !stopping) turn();
  if (!policy_set) return {};
  CT_TRY(*policy_set);
  dispatcher.step();

  Server server(node, poller, listener.fd());
  CT_TRY(server.start());
  if (node.options.on_ready) node.options.on_ready(node.devices);
  while (!stopping) turn();
  return {};
}

}  // namespace

Result<void> serve(const Options& options) {
  // Before anything slow, and before the socket is taken.
  CT_TRY(external::policy_source(options.policy));
  CT_ASSIGN(const knowledge::LearnerSettings learning, learner_settings(options));
  allow_more_descriptors();
  CT_ASSIGN(const os::Fd signals, take_over_signals());
  CT_ASSIGN(const auto listener, Listener::open(options.socket));
  CT_ASSIGN(KernelStore store, KernelStore::open(options.state));
  CT_ASSIGN(const auto poller, os::Poller::create());
  CT_ASSIGN(os::Fd model_updated, os::make_eventfd());
  Catalog catalog(std::move(store), ::geteuid());

  Gpus gpus = discover_gpus(options);
  std::vector<DeviceEntry> devices = std::move(gpus.devices);
  devices.push_back(options.cpu);
  Trainer trainer(devices, learning, options.state, std::move(model_updated));
  Dispatcher dispatcher(*poller, devices, catalog, trainer, options.seed);
  PolicySwitch policies(*poller, devices, dispatcher);
  for (DeviceIndex gpu = 0; gpu < gpus.workers.size(); ++gpu) {
    CT_TRY(dispatcher.executor().workers().adopt({kAllClients, gpu}, std::move(gpus.workers[gpu])));
  }
  Node node{options, devices, gpus.problem, catalog, trainer, dispatcher, policies};
  return run_loop(node, *poller, *listener, signals);
}

}  // namespace ct::daemon
