#include "engine/engine.hpp"

#include <algorithm>

#include "engine/device_scheduler.hpp"
#include "sched/registry.hpp"

namespace ct {
namespace {

DeviceIndex device_of(const event::ChunkDone& event) { return event.lease.device; }
DeviceIndex device_of(const event::Released& event) { return event.lease.device; }
DeviceIndex device_of(const event::CommandQueued& event) { return event.command.device; }

template <typename Kind>
auto device_of(const Kind& event) -> decltype(event.device) {
  return event.device;
}

}  // namespace

Engine::Engine(const EngineOptions& options) {
  for (DeviceIndex device = 0; device < options.device_slots.size(); ++device) {
    devices_.push_back(std::make_unique<DeviceScheduler>(device, options, last_epoch_));
  }
  CT_ASSERT(set_policy(policy_names().front()).has_value());
}

Engine::~Engine() = default;

Result<void> Engine::set_policy(std::string_view spec, const PolicyFactory& make) {
  std::vector<std::unique_ptr<Policy>> policies;
  for (DeviceIndex device = 0; device < devices_.size(); ++device) {
    CT_ASSIGN(policies.emplace_back(), make ? make(device) : make_policy(spec));
  }
  for (DeviceIndex device = 0; device < devices_.size(); ++device) {
    outlook_ = policies[device]->outlook();
    devices_[device]->set_policy(std::move(policies[device]));
  }
  policy_ = spec;
  return {};
}

void Engine::reconsider(DeviceIndex device) {
  if (device < devices_.size()) devices_[device]->reconsider();
}

void Engine::note_meter(DeviceIndex device, const std::optional<Metering>& reading) {
  if (device < devices_.size()) devices_[device]->note_meter(reading);
}

void Engine::set_observing(Nanos now, bool observing) {
  now_ = std::max(now_, now);
  observing_ = observing;
  for (const auto& device : devices_) device->set_observing(now_, observing);
}

void Engine::handle(Nanos now, const event::Submitted& event) {
  now_ = std::max(now_, now);
  if (event.job.device < devices_.size()) {
    devices_[event.job.device]->handle(now_, event);
  } else {
    homeless_.push_back(event.job.id);
  }
}

void Engine::handle(Nanos now, DeviceIndex device, std::span<const SlotReport> reports) {
  now_ = std::max(now_, now);
  if (device < devices_.size()) devices_[device]->handle(now_, reports);
}

void Engine::handle(Nanos now, const Event& event) {
  now_ = std::max(now_, now);
  std::visit(
      [&]<typename Kind>(const Kind& what) {
        if constexpr (std::is_same_v<Kind, event::Submitted>) {
          handle(now_, what);
        } else if constexpr (requires { device_of(what); }) {
          if (device_of(what) < devices_.size()) devices_[device_of(what)]->handle(now_, what);
        } else {
          // Devices are few, and those that do not have the job ignore the event.
          for (const auto& device : devices_) device->handle(now_, what);
        }
      },
      event);
}

void Engine::decide(Nanos now, std::vector<Action>& actions) {
  now_ = std::max(now_, now);
  for (const JobId job : homeless_) actions.emplace_back(action::Finish{job, JobState::failed});
  homeless_.clear();
  plans_ = 0;
  for (const auto& device : devices_) {
    device->decide(now_, actions);
    plans_ += device->plans();
  }
}

Nanos Engine::deadline_or_never() const {
  Nanos deadline = kNever;
  for (const auto& device : devices_) deadline = std::min(deadline, device->next_deadline());
  return std::max(deadline, now_);
}

void Engine::set_patience(Nanos wait_bound, Nanos slack) {
  for (const auto& device : devices_) device->set_patience(wait_bound, slack);
}

Standing Engine::standing(DeviceIndex device, TenantId tenant) const {
  return devices_.at(device)->arbiter().standing(tenant);
}

Obstacle Engine::obstacle(DeviceIndex device, JobId job) const {
  return devices_.at(device)->obstacle(job);
}

std::optional<Preload> Engine::take_preload(DeviceIndex device) {
  return devices_.at(device)->take_preload(now_);
}

std::uint32_t Engine::free_slots(DeviceIndex device) const {
  return device < devices_.size() ? devices_[device]->free_slots() : 0;
}

}  // namespace ct
