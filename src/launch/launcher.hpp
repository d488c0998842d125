// The daemon's end of the launcher and its keepers. Nothing here blocks, unless it says so.
#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "launch/protocol.hpp"
#include "os/poller.hpp"
#include "wire/channel.hpp"

namespace ct::launch {

struct End {
  std::optional<int> status;  // as waitpid gives it; empty if its keeper was killed
  std::string start_error;
  bool out_of_memory = false;
  bool never_forked = false;  // through no fault of its own, so it may be tried again
};

class Launcher;

// A program and all its descendants. They are killed when this is destroyed.
class Process {
 public:
  Process(Launcher& launcher, wire::Channel keeper)
      : launcher_(launcher), channel_(std::move(keeper)) {}

  // `on_end` is called once they are all gone, and may destroy this.
  Result<void> watch(os::Poller& poller, std::function<void(const End&)> on_end);

  // Not once it has ended.
  void signal(int number) { channel_.send(Signal{.number = number}); }
  void stop() { channel_.send(Stop{}); }
  void kill() { channel_.send(Kill{}); }

 private:
  friend class Launcher;

  Launcher& launcher_;
  wire::Channel channel_;
  std::function<void(const End&)> on_end_;
  os::Poller::Watch watch_;
};

class Launcher {
 public:
  // Call before giving up root.
  static Result<std::unique_ptr<Launcher>> start(const Mandate& mandate);

  explicit Launcher(const Mandate& mandate) : mandate_(mandate) {}

  // Waits a while for all that was launched to end, so destroy every Process first.
  ~Launcher();

  // Blocks until what an earlier daemon left running is gone. The descriptors and the poller must
  // outlive this.
  Result<void> set_up(int lock, int logs, os::Poller& poller);

  const Powers& powers() const { return powers_; }

  Result<std::unique_ptr<Process>> launch(Request request, std::span<const int> fds);

  // A keeper whose program has ended is kept for a moment, since forking one costs more than a
  // short job.
  std::optional<Nanos> next_deadline() const;
  void step(Nanos now);

  // A launcher that dies is replaced, unless that would take the privilege that is gone.
  const std::optional<Error>& failure() const { return failure_; }

 private:
  friend class Process;

  Result<wire::Channel> find_keeper();
  Result<void> spawn();
  Result<void> introduce();
  void replace();

  Mandate mandate_;
  uid_t started_as_ = ::geteuid();
  pid_t pid_ = 0;
  std::optional<wire::Channel> channel_;
  int lock_ = -1;
  int logs_ = -1;
  os::Poller* poller_ = nullptr;
  Powers powers_;
  bool is_ready_ = false;
  std::optional<Error> failure_;
  std::deque<std::pair<Nanos, wire::Channel>> idle_keepers_;  // each until then
  os::Poller::Watch watch_;
};

// The launcher's whole life, given what follows kLauncherCommand.
int run_launcher(std::span<char* const> arguments);

}  // namespace ct::launch
