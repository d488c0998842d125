// Which policy is in force. It minds the programs of an exec: policy, and never waits for one.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daemon/dispatcher.hpp"
#include "external/relay.hpp"

namespace ct::daemon {

class PolicySwitch {
 public:
  using Done = std::function<void(const Result<void>&)>;

  struct Report {
    std::string policy;
    std::string failure;  // of the program that this policy stands in for, if any
    std::vector<std::string> warnings;
  };

  PolicySwitch(os::Poller& poller, const std::vector<DeviceEntry>& devices, Dispatcher& dispatcher);

  // The present policy stays until the program of an exec: policy has answered its hello on every
  // device, and for good if it does not. That program runs in `folder`.
  void change(std::string_view spec, const std::string& folder, Done done);

  Report report() const;

  void set_model(const event::ModelUpdated& update);

  // Call before each step of the dispatcher.
  void step();
  std::optional<Nanos> next_deadline() const;

  // Call when a child has ended, before collecting it. True if it was ours, and is collected.
  bool reap(pid_t child);

 private:
  using Relays = std::vector<std::unique_ptr<external::Relay>>;  // by device

  struct Dismissed {
    std::unique_ptr<external::Program> program;
    Nanos kill_at = kNever;
  };

  Result<void> start_programs(std::string_view spec, const std::string& folder);
  void step_candidates();
  void conclude(const Result<void>& outcome);
  Result<void> use_built_in(std::string_view spec);
  void announce();
  void dismiss(Relays& relays);

  os::Poller& poller_;
  const std::vector<DeviceEntry>& devices_;
  Dispatcher& dispatcher_;
  std::vector<std::shared_ptr<const Predictor>> models_;  // by device

  std::string last_built_in_;
  std::string failure_;
  Relays in_force_;

  // A change that waits for its programs.
  std::string candidate_spec_;
  Relays candidates_;
  Done candidate_done_;

  std::vector<Dismissed> dismissed_;
};

}  // namespace ct::daemon
