// Picks the variant and device with which a job should end soonest, and learns from how it went.
// It has no clock or I/O: the daemon and the simulation both drive it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/ids.hpp"
#include "variants/prospect.hpp"
#include "variants/time_curve.hpp"

namespace ct::variants {

// One way to run a job.
struct Option {
  WorkKey work{};
  DeviceIndex device = 0;
  std::uint32_t slots = 1;  // the most that the job could hold there
  bool is_loaded = true;
};

struct Device {
  std::uint32_t slots = 1;
  bool loads_displace = false;  // as on an FPGA, where a load takes the place of another design
};

struct Measurement {
  Nanos delay{};  // from its first grant until it began to work
  Nanos run{};    // from then on, while it held a slot
  Nanos busy{};   // summed over its slots
  std::uint64_t groups_done = 0;
};

class Chooser {
  struct Record;

 public:
  // A job's place among those of its device.
  struct Ticket {
    std::shared_ptr<Record> record;
    DeviceIndex device = 0;
    std::uint64_t groups = 0;
    std::uint32_t width = 0;  // slots
    double slot_ms = 0;
    std::uint64_t crowdings = 0;  // of the device, before it came
    bool loads = false;
  };

  struct Choice {
    std::size_t option = 0;
    // Set if the choice is a guess: once the job has worked for this long, call `rethink`.
    std::optional<Nanos> patience;
  };

  explicit Chooser(std::span<const Device> devices);

  // `options` is not empty, and its first is taken while nothing is known. Without `may_try`, it
  // never takes one just to learn about it.
  Choice choose(Nanos now, std::span<const Option> options, std::uint64_t groups, bool may_try);

  // The option to move to, if one would do the `groups` that are left sooner than in `rest`.
  std::optional<std::size_t> rethink(Nanos now, std::span<const Option> options,
                                     std::size_t current, std::uint64_t groups, Nanos rest);

  // Every job is entered, chosen for or not, since others may have to wait for it.
  Ticket enter(Nanos now, const Option& option, std::uint64_t groups);
  void leave(Nanos now, const Ticket& ticket, const Measurement& measured);

  // For a while, that option is taken only if there is no other.
  static void shun(Nanos now, const Ticket& ticket);

 private:
  // Kept apart from the times, so that a rare long one, as when memory is pinned, does not count.
  struct Delay {
    void add(double ms) { samples.add(1, ms); }
    double usual_ms() const { return samples.at(1).ms; }

    TimeCurve samples;
  };

  struct Record {
    TimeCurve times;
    // The part of those spent working. A slot that is slow to open adds nothing to it.
    TimeCurve works;
    Delay load;
    Delay delay;                   // before it works, if it is loaded
    std::uint32_t unfinished = 0;  // jobs
    Nanos shunned_until = Nanos::min();
    Prospect prospect;
    double keeping_ms = 0;               // Backlog::keeping_ms at its kernel's last job
    std::map<int, double> allowance_ms;  // for trying it again, by size class
  };

  struct Backlog {
    Device device;
    std::uint64_t width = 0;
    double slot_ms = 0;
    Nanos since{};  // it last became busy, or a job left
    std::uint64_t crowdings = 0;
    // Over all time: what the jobs that needed a load here would have lost by doing without.
    double keeping_ms = 0;
  };

  struct Cost {
    std::shared_ptr<Record> record;
    TimeCurve::Estimate run;
    double wait_ms = 0;
    double load_ms = 0;
    bool is_open = false;  // not shunned
    bool is_known = false;

    double total_ms() const { return wait_ms + load_ms + run.ms; }
  };

  std::shared_ptr<Record> record_of(const Option& option);
  void price(Nanos now, std::span<const Option> options, std::uint64_t groups);
  std::optional<std::size_t> cheapest(std::optional<std::size_t> except) const;
  std::size_t weigh_loads(std::span<const Option> options);
  void note_displacement(std::span<const Option> options, std::size_t chosen);
  std::optional<std::size_t> worth_trying(std::size_t best, std::uint64_t groups);

  std::vector<Backlog> backlogs_;
  std::map<std::tuple<WorkKey, DeviceIndex, std::uint32_t>, std::shared_ptr<Record>> records_;
  std::vector<Cost> costs_;  // of the options in hand
};

}  // namespace ct::variants
