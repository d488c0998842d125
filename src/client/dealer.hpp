// Decides how many groups each device of a farm gets next, so that all end together. It is told the
// time, and knows nothing of jobs or memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ids.hpp"

namespace ct::client {

class Dealer {
 public:
  // `speed` is in groups a second, or 0 if it is not known. Devices are numbered as added.
  void add_device(std::uint32_t slots, double speed);

  // The size of the device's next piece, out of `undealt` groups; 0 if it should get none now.
  std::uint64_t offer(std::size_t device, std::uint64_t undealt, Nanos now) const;

  void dealt(std::size_t device, std::uint64_t groups, Nanos now);
  // `busy` is summed over the slots that worked on the piece.
  void done(std::size_t device, std::uint64_t groups, Nanos busy, Nanos now);
  void undone(std::size_t device, std::uint64_t groups);

  // For when nothing is left to deal: a device that is so late that an idle one should take over
  // its pieces. It then gets none for a while.
  std::optional<std::size_t> find_stalled(Nanos now);

  // False, and nothing changes, if it is the last device left.
  bool exclude(std::size_t device);
  void include_all();

  double speed(std::size_t device) const { return devices_[device].speed; }

 private:
  struct Device {
    std::uint64_t slots = 1;
    double speed = 0;
    // Sums in which older pieces fade. Pieces overlap, so one alone says little.
    double recent_groups = 0;
    double recent_s = 0;
    std::uint32_t pieces = 0;  // under way
    std::uint64_t groups = 0;  // in those
    Nanos waited_since{};      // its latest end, or when it stopped being idle
    Nanos rests_until{};
    bool excluded = false;

    bool is_open(Nanos now) const { return !excluded && now >= rests_until; }
    double groups_left(Nanos now) const;  // of those under way, going by its speed
  };

  bool is_idle() const;

  std::vector<Device> devices_;
  Nanos working_since_{};  // when the farm was last idle
};

}  // namespace ct::client
