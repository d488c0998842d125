#include "daemon/policy_switch.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "daemon/log.hpp"
#include "daemon/power_goal.hpp"
#include "external/policies.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

// Empty unless the policy rests on knowing the power of a device that has no sensor.
std::string warning_about_power(std::string_view spec, const std::vector<DeviceEntry>& devices) {
  const PowerGoal goal = power_goal_of(spec);
  std::vector<std::string> settings;
  if (goal.for_energy) settings.emplace_back("the energy objective");
  if (goal.cap_w) settings.emplace_back("the power cap");
  std::vector<std::string> unmetered;
  for (const DeviceEntry& device : devices) {
    if (!device.has_meter) unmetered.push_back(device.name);
  }
  if (settings.empty() || unmetered.empty()) return {};
  return fmt::format("{} {} no effect on {}, for want of a power sensor; see `cotenant sensors`",
                     join(settings, " and "), settings.size() > 1 ? "have" : "has",
                     join(unmetered, ", "));
}

}  // namespace

PolicySwitch::PolicySwitch(os::Poller& poller, const std::vector<DeviceEntry>& devices,
                           Dispatcher& dispatcher)
    : poller_(poller),
      devices_(devices),
      dispatcher_(dispatcher),
      models_(devices.size()),
      last_built_in_(dispatcher.engine().policy()) {}

void PolicySwitch::change(std::string_view spec, const std::string& folder, Done done) {
  if (!external::is_exec(spec)) {
    const Result<void> changed = use_built_in(printable(spec, 1000));
    if (changed) {
      conclude(fail(COTENANT_CANCELLED, "the policy was set to {} meanwhile", last_built_in_));
      announce();
    }
    done(changed);
    return;
  }
  conclude(fail(COTENANT_CANCELLED, "another policy was asked for meanwhile"));
  candidate_done_ = std::move(done);
  if (const Result<void> started = start_programs(spec, folder); !started) conclude(started);
}

Result<void> PolicySwitch::start_programs(std::string_view spec, const std::string& folder) {
  CT_ASSIGN(const external::Command command, external::parse_command(spec, folder));
  const external::Namer names = [&jobs = dispatcher_.jobs()](const JobView& job) {
    const JobRecord& record = jobs.at(job.id).record;
    return external::JobNames{record.kernel, record.client->tenant->name};
  };
  candidate_spec_ = command.spec;
  for (DeviceIndex device = 0; device < devices_.size(); ++device) {
    CT_ASSIGN(auto conversation,
              external::Conversation::begin(command, devices_[device].name, names, {}));
    CT_ASSIGN(auto relay, external::Relay::start(poller_, std::move(conversation)));
    candidates_.push_back(std::move(relay));
  }
  return {};
}

void PolicySwitch::step_candidates() {
  if (candidates_.empty()) return;
  for (const auto& relay : candidates_) {
    if (const auto stepped = relay->step(); !stepped) return conclude(fail(stepped.error()));
  }
  if (!std::ranges::all_of(candidates_, &external::Relay::is_ready)) return;
  const Result<void> changed =
      dispatcher_.engine().set_policy(candidate_spec_, [&](DeviceIndex device) {
        candidates_[device]->set_model(models_[device]);
        return candidates_[device]->make_policy();
      });
  if (changed) {
    std::swap(in_force_, candidates_);
    announce();
  }
  conclude(changed);
}

// Ends the change that waits, if there is one.
void PolicySwitch::conclude(const Result<void>& outcome) {
  dismiss(candidates_);
  if (const Done done = std::exchange(candidate_done_, {})) done(outcome);
}

Result<void> PolicySwitch::use_built_in(std::string_view spec) {
  CT_TRY(dispatcher_.engine().set_policy(spec));
  last_built_in_ = dispatcher_.engine().policy();
  dismiss(in_force_);
  return {};
}

void PolicySwitch::announce() {
  failure_.clear();
  for (const std::string& warning : report().warnings) warn({"policy_warning"}, "{}", warning);
}

void PolicySwitch::dismiss(Relays& relays) {
  for (auto& relay : std::exchange(relays, {})) {
    std::unique_ptr<external::Program> program = std::move(*relay).end();
    const Nanos kill_at = program->dismiss();
    if (!program->reap()) dismissed_.push_back({std::move(program), kill_at});
  }
}

PolicySwitch::Report PolicySwitch::report() const {
  Report report{.policy = std::string(dispatcher_.engine().policy()), .failure = failure_};
  if (auto warning = warning_about_power(report.policy, devices_); !warning.empty())
    report.warnings.push_back(std::move(warning));
  return report;
}

void PolicySwitch::set_model(const event::ModelUpdated& update) {
  models_[update.device] = update.predictor;
  if (!in_force_.empty()) in_force_[update.device]->set_model(update.predictor);
}

void PolicySwitch::step() {
  for (DeviceIndex device = 0; device < in_force_.size(); ++device) {
    const Result<bool> has_plan = in_force_[device]->step();
    if (has_plan) {
      if (*has_plan) dispatcher_.engine().reconsider(device);
      continue;
    }
    CT_ASSERT(use_built_in(std::string(last_built_in_)).has_value());
    announce();
    failure_ = fmt::format("{}. {} has taken over; mend the program, and set it again",
                           has_plan.error().message, last_built_in_);
    log_error({"policy_failed"}, "{}", failure_);
  }
  step_candidates();
  for (Dismissed& dismissed : dismissed_) {
    if (os::now() < dismissed.kill_at) continue;
    dismissed.program->kill();
    dismissed.kill_at = kNever;
  }
}

std::optional<Nanos> PolicySwitch::next_deadline() const {
  Nanos first = kNever;
  for (const Relays* relays : {&in_force_, &candidates_}) {
    for (const auto& relay : *relays) first = std::min(first, relay->due());
  }
  for (const Dismissed& dismissed : dismissed_) first = std::min(first, dismissed.kill_at);
  return first == kNever ? std::nullopt : std::optional(first);
}

bool PolicySwitch::reap(pid_t child) {
  const auto relay_had_it = [&](const auto& relay) { return relay->reap(child); };
  const auto is_gone = [&](const Dismissed& dismissed) {
    return dismissed.program->pid() == child && dismissed.program->reap();
  };
  return std::ranges::any_of(in_force_, relay_had_it) ||
         std::ranges::any_of(candidates_, relay_had_it) || std::erase_if(dismissed_, is_gone) > 0;
}

}  // namespace ct::daemon
