// Hears of all that runs, and passes it on to the timeline, the meters and the bill.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "daemon/job.hpp"
#include "daemon/tenants.hpp"
#include "energy/power_terms.hpp"
#include "spool/spool.hpp"
#include "wire/worker_area.hpp"

namespace ct::sensors {
class Sampler;
}

namespace ct::daemon {

struct Node;
class Billing;
class Power;
class Tracing;

struct Histogram {
  static constexpr std::array kBoundsS{1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 60.0, 600.0, 3600.0};

  void add(Nanos time) {
    ++counts[std::ranges::lower_bound(kBoundsS, to_seconds(time)) - kBoundsS.begin()];
    sum_s += to_seconds(time);
  }

  std::array<std::uint64_t, kBoundsS.size() + 1> counts{};
  double sum_s = 0;
};

// Of the jobs that have ended since the daemon started.
struct JobCounts {
  Nanos since{};
  std::array<std::uint64_t, raw(JobState::lost) + 1> by_state{};
  Histogram waits;
  Histogram runs;
};

class Monitor {
 public:
  struct Parts {
    const std::vector<DeviceEntry>& devices;
    const config::Config& config;
    const std::string& state_folder;
    sensors::Sampler& sampler;
    store::Journal& journal;
    Tenants& tenants;
  };

  Monitor(const Parts& parts, const std::map<std::string, energy::PowerTerms>& stored);
  ~Monitor();

  Tracing& tracing() { return *tracing_; }
  Power& power() { return *power_; }
  Billing& billing() { return *billing_; }
  const JobCounts& counts() const { return counts_; }

  void lease_began(Nanos now, const Lease& lease, const Job& job);
  void chunk_done(const Lease& lease, const Job& job, const wire::Report& report);
  void lease_ended(Nanos now, const Lease& lease, const Job& job);
  void job_ended(const JobRecord& job);

  // For work that was lost through another's fault.
  void refund(Job& job, Nanos slot_time);

  // `charged_slots` may be a fraction, for a command that shares a card.
  void command_began(Nanos now, const spool::Job& job, const CommandSpec& spec,
                     std::span<const SlotIndex> slots, double charged_slots);
  void command_left(Nanos now, const spool::Job& job);
  void command_ended(const spool::Job& job);

  // Gives it the power of its mix, if a step has measured that alone.
  void add_power(DeviceIndex device, Observation& observation);

  // Call before each step of the dispatcher.
  void step(Node& node, Nanos now);
  std::optional<Nanos> next_deadline();
  void close(Node& node);

 private:
  struct RunningCommand;

  void note_activity(Nanos now);
  void count(JobId id, const std::string& tenant, JobState state, Nanos wait,
             std::optional<Nanos> run);

  Tenants& tenants_;
  std::unique_ptr<Tracing> tracing_;
  std::unique_ptr<Power> power_;
  std::unique_ptr<Billing> billing_;
  std::map<JobId, std::unique_ptr<RunningCommand>> commands_;
  JobCounts counts_;
  bool watches_load_ = false;
};

}  // namespace ct::daemon
