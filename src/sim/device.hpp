// Simulated slots. They claim groups in chunks and report as workers do, and every chunk under way
// changes its pace at the moment that the mix changes.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/events.hpp"
#include "sim/meter.hpp"
#include "sim/mix_cache.hpp"
#include "sim/simulation.hpp"

namespace ct::sim {

class Device {
 public:
  // Fills in `run`, but for its jobs' states and its summary of them. Unless it is `observed`,
  // chunks are as long as they can be without changing when a job ends.
  Device(const truth::Platform& platform, const Workload& workload, const Settings& settings,
         bool observed, Run& run);

  // `reports` must be empty. A turn is `advance`, any grants and revocations, and then `settle`.
  void advance(Nanos now, std::vector<Event>& reports);
  void grant(const Lease& lease);
  void revoke(const Lease& lease);
  void settle();

  // kNever while no slot is held.
  Nanos next_event() const { return next_event_; }

  void close_books();

 private:
  static constexpr std::uint32_t kBlank = ~0U;

  enum class Phase : std::uint8_t { free, moving, queued, loading, ready, working };

  struct Slot {
    Nanos due = kNever;  // when its phase or chunk ends
    Phase phase = Phase::free;
    bool revoked = false;
    std::uint32_t job = 0;
    std::uint32_t kernel = kBlank;  // that is loaded
    Lease lease;
    Nanos granted{};
    Nanos working{};
    Nanos next_report{};
    double share_before_j = 0;

    std::uint64_t groups = 0;  // of its chunk
    Nanos began{};
    double noise = 1;
    double left = 0;  // groups, at the time `paced`
    Nanos paced{};
    double group_ns = 0;
  };

  struct Progress {
    std::uint64_t unclaimed = 0;
    std::uint32_t held = 0;
    std::uint32_t busy = 0;  // of those held: all but the ready
    bool in_step = false;
  };

  void end_phase(Slot& slot);
  void begin_load(Slot& slot);
  void become_ready(Slot& slot);
  void end_chunk(Slot& slot);
  void release(Slot& slot);
  void change_mix(std::uint32_t kernel, bool grows);
  std::uint64_t usual_groups(const Slot& slot) const;
  void claim(Slot& slot);
  void pace(Slot& slot, double group_ns) const;

  const truth::Overheads& overheads_;
  const Workload& workload_;
  std::size_t timeline_limit_;
  bool observed_;
  bool knows_power_;
  Run& run_;
  MixCache truth_;
  Rng rng_;

  std::vector<Slot> slots_;
  std::vector<Progress> jobs_;
  std::vector<truth::Share> mix_;  // of the slots that are ready or working
  std::vector<double> group_ns_;   // by kernel, in that mix
  bool mix_changed_ = true;
  std::vector<Event> unreported_;
  bool report_due_ = false;

  Nanos now_{};
  Nanos next_event_ = kNever;
  Nanos loader_free_{};
  std::uint32_t held_ = 0;
  std::uint32_t loading_ = 0;
  double working_s_ = 0;
  double mix_watts_ = 0;
  double share_j_ = 0;  // that a slot held from the start would have been charged
  Meter meter_;
};

}  // namespace ct::sim
