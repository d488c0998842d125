// Gathers the chunks of a slot's lease into as few stints as will show it truly.
#pragma once

#include <algorithm>

#include "trace/stint.hpp"

namespace ct::trace {

// As a worker reports it: any of this may be a lie.
struct Chunk {
  Nanos begin{};
  Nanos end{};
  std::uint64_t groups = 0;
  float inbound = 0;
  float outbound = 0;
};

class OpenStint {
 public:
  // A longer pause between two chunks shows as one.
  static constexpr Nanos kLongestPause = std::chrono::milliseconds(1);
  // A stint's transfers are drawn together at its ends, so one that has any stays short.
  static constexpr Nanos kLongestWithTransfers = std::chrono::milliseconds(20);

  bool is_open() const { return stint_.job != JobId{}; }
  bool has_work() const { return stint_.groups != 0; }
  Nanos end() const { return stint_.end; }  // also once it is closed

  void open(JobId job, DeviceIndex device, SlotIndex slot, Nanos waiting, Nanos granted) {
    stint_ = Stint::of_wait(job, device, waiting, granted);
    stint_.slot = static_cast<std::uint16_t>(slot);
    inbound_ns_ = outbound_ns_ = 0;
  }

  // If not, close this and open another for it.
  bool takes(const Chunk& chunk) const {
    if (!has_work()) return true;
    const bool has_transfers = inbound_ns_ + outbound_ns_ > 0 || chunk.inbound > 0;
    return chunk.begin - stint_.end <= kLongestPause &&
           (!has_transfers || stint_.end - stint_.begin < kLongestWithTransfers);
  }

  void add(const Chunk& chunk) {
    const Nanos begin = std::max(chunk.begin, stint_.end);
    if (!has_work()) stint_.begin = begin;
    stint_.end = std::max(chunk.end, begin);
    stint_.groups += chunk.groups;
    const auto length_ns = static_cast<double>((stint_.end - begin).count());
    // NaN fails these tests.
    if (chunk.inbound > 0) inbound_ns_ += std::min(chunk.inbound, 1.0F) * length_ns;
    if (chunk.outbound > 0) outbound_ns_ += std::min(chunk.outbound, 1.0F) * length_ns;
  }

  // For time that no chunk accounts for.
  void run_until(Nanos time) { stint_.end = std::max(stint_.end, time); }
  void load_until(Nanos time) { stint_.begin = stint_.end = std::max(stint_.end, time); }

  Stint close() {
    Stint stint = stint_;
    stint_.job = {};
    if (inbound_ns_ + outbound_ns_ > 0) {
      const auto length_ns = static_cast<double>((stint.end - stint.begin).count());
      stint.inbound = static_cast<float>(std::min(inbound_ns_ / length_ns, 1.0));
      stint.outbound = static_cast<float>(std::min(outbound_ns_ / length_ns, 1.0));
    }
    return stint;
  }

 private:
  Stint stint_;
  double inbound_ns_ = 0;
  double outbound_ns_ = 0;
};

}  // namespace ct::trace
