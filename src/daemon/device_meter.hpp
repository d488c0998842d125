// One meter as the daemon keeps it: its steps on their way to the bill, its model and its cap.
#pragma once

#include <deque>

#include "daemon/power_goal.hpp"
#include "energy/governor.hpp"
#include "energy/live_meter.hpp"
#include "energy/splitter.hpp"
#include "engine/events.hpp"
#include "sched/policy.hpp"
#include "sensors/readings.hpp"

namespace ct::daemon {

struct DeviceEntry;

class DeviceMeter {
 public:
  struct Settled {
    sensors::Step step;
    energy::Split split;  // empty in a gap
  };

  // Since the daemon started.
  struct Totals {
    energy::Microjoules meter = 0;
    energy::Microjoules idle = 0;
    energy::Microjoules unassigned = 0;
    Nanos gaps{};
  };

  // `entry` is that of `device`, or null if the meter has none.
  DeviceMeter(sensors::Meter about, std::optional<DeviceIndex> device, const DeviceEntry* entry);

  const sensors::Meter& about() const { return about_; }
  std::optional<DeviceIndex> device() const { return device_; }
  // What its terms are stored under.
  const std::string& stored_name() const { return stored_name_; }
  energy::Splitter& splitter() { return splitter_; }
  const energy::Splitter& splitter() const { return splitter_; }
  const Totals& totals() const { return totals_; }
  const sensors::Step& latest() const { return latest_; }
  bool is_in_gap() const { return !latest_.gap.empty(); }

  void hold(Nanos now, std::uint64_t place, const energy::Holder& holder);
  void release(Nanos now, std::uint64_t place, const energy::Holder& holder);

  // A step counts for the cap at once, and for the bill when the chunks within it are reported.
  void take(sensors::Step step, std::optional<double> busy_processors);
  std::optional<Settled> settle_next(Nanos now);
  Nanos settled_until() const { return settled_until_; }

  // Moves what a job's lost work drew from the tenants to the unassigned, and returns that.
  energy::Microjoules waive(WorkKey work, Nanos slot_time, energy::Microjoules most);

  std::optional<double> measured_watts(const Mix& mix) const { return live_.measured_watts(mix); }

  void set_goal(const PowerGoal& goal);
  const PowerGoal& goal() const { return goal_; }
  bool rests() const { return governor_ && governor_->rests(); }

  void set_times(std::shared_ptr<const Predictor> times);
  void forget();

  // Of time and power together. Null unless the scheduler should have a new one.
  std::shared_ptr<const Predictor> take_model(Nanos now);

  // Call both before each decision, in this order. The first is empty if the goal needs none.
  std::optional<Metering> metering(Nanos now);
  std::optional<event::PowerSet> take_limits();

  std::optional<Nanos> next_deadline();

 private:
  Nanos credit() const;

  sensors::Meter about_;
  std::optional<DeviceIndex> device_;
  std::string stored_name_;
  energy::Splitter splitter_;
  energy::LiveMeter live_;
  std::deque<std::pair<sensors::Step, std::optional<double>>> unsettled_;
  sensors::Step latest_;
  Nanos settled_until_{};
  Totals totals_;

  PowerGoal goal_;
  std::optional<energy::Governor> governor_;
  event::PowerSet limits_;

  std::shared_ptr<const Predictor> times_;
  std::shared_ptr<const energy::PowerTerms> terms_;
  std::optional<WorkKey> latest_program_;
  std::uint32_t steps_since_terms_ = 0;
  bool terms_are_stale_ = true;
  bool model_is_stale_ = false;
};

}  // namespace ct::daemon
