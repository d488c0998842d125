#include "daemon/power_listings.hpp"

#include <set>

#include "daemon/json.hpp"
#include "daemon/power.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

Json describe_meter(const DeviceMeter& meter) {
  const sensors::Meter& about = meter.about();
  const sensors::Step& step = meter.latest();
  const DeviceMeter::Totals& totals = meter.totals();
  Json rails = Json::array();
  for (std::size_t i = 0; i < about.rails.size(); ++i) {
    rails.push_back({{"name", about.rails[i]},
                     {"watts", i < step.rail_watts.size() ? Json(step.rail_watts[i]) : Json()}});
  }
  return {{"name", about.name},
          {"device", value_if(meter.device().has_value(), about.device)},
          {"source", about.source},
          {"watts", step.joules && step.end > step.begin
                        ? Json(*step.joules / to_seconds(step.end - step.begin))
                        : Json()},
          {"idle_watts", or_null(meter.splitter().idle_watts())},
          {"meter_j", energy::to_joules(totals.meter)},
          {"meter_quality", "measured"},
          {"idle_j", energy::to_joules(totals.idle)},
          {"unassigned_j", energy::to_joules(totals.unassigned)},
          {"tenants_j", energy::to_joules(totals.meter - totals.idle - totals.unassigned)},
          {"parts_quality", "estimated"},
          {"gap_s", to_seconds(totals.gaps)},
          {"gap", value_if(meter.is_in_gap(), step.gap)},
          {"cap_w", or_null(meter.goal().cap_w)},
          {"resting", meter.rests()},
          {"model_error_percent", or_null(meter.splitter().model().error_percent())},
          {"rails", rails}};
}

Json describe_histogram(const Histogram& histogram) {
  return {{"bounds", Histogram::kBoundsS}, {"counts", histogram.counts}, {"sum", histogram.sum_s}};
}

}  // namespace

std::string list_power(const Node& node) {
  Power& power = node.monitor.power();
  Json meters = Json::array();
  for (const DeviceMeter& meter : power.meters()) meters.push_back(describe_meter(meter));
  Json temperatures = Json::array();
  for (const auto& [name, celsius] : power.temperatures())
    temperatures.push_back({{"name", name}, {"celsius", celsius}});
  return dump(
      {{"meters", meters}, {"temperatures", temperatures}, {"notes", power.sampler().notes()}});
}

std::string list_counts(const Node& node) {
  const JobCounts& counts = node.monitor.counts();
  const spool::Spool& spool = node.commands.spool();
  const std::uint64_t unfinished = node.dispatcher.jobs().size() + spool.unfinished();
  std::set<const Job*> holders;
  for (DeviceIndex device = 0; device < node.devices.size(); ++device) {
    for (SlotIndex slot = 0; slot < node.devices[device].info.slots; ++slot)
      holders.insert(node.dispatcher.executor().holder_of(device, slot));
  }
  holders.erase(nullptr);
  const std::uint64_t running = holders.size() + spool.running().size();
  Json ended;
  for (const JobState state :
       {JobState::done, JobState::failed, JobState::cancelled, JobState::lost})
    ended[std::string(name_of(state))] = counts.by_state[raw(state)];
  return dump({{"uptime_s", to_seconds(os::now() - counts.since)},
               {"plans", node.dispatcher.engine().plans()},
               {"waiting", unfinished - std::min(running, unfinished)},
               {"running", running},
               {"ended", ended},
               {"wait_s", describe_histogram(counts.waits)},
               {"run_s", describe_histogram(counts.runs)}});
}

}  // namespace ct::daemon
