// One tenant's waiting commands on one device.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/job.hpp"

namespace ct {

// A gang is a kernel job, but needs all its slots at once as a program does.
enum class Role : std::uint8_t { program, gang, lone_gang };

struct Command : CommandSpec {
  bool is_gang() const { return role != Role::program; }

  Role role = Role::program;
  double charge = 0;      // in slots: those that it takes, or else its part of the device's memory
  bool promised = false;  // by the deal in force
  Nanos began = kNever;
  std::vector<SlotIndex> held;
};

class CommandQueue {
 public:
  bool empty() const { return by_age_.empty(); }
  double charge() const { return charge_; }
  Command& oldest() const { return *by_age_.begin()->second; }

  void add(Command& command) {
    by_age_.emplace(command.id, &command);
    by_width_[command.slots].insert(&command);
    charge_ += command.charge;
  }

  void remove(Command& command) {
    by_age_.erase(command.id);
    const auto equals = by_width_.find(command.slots);
    equals->second.erase(&command);
    if (equals->second.empty()) by_width_.erase(equals);
    charge_ = empty() ? 0 : charge_ - command.charge;
  }

  // The first by priority and arrival that is not promised and that `suits`, or null. Of each
  // width, only the first few are tried, so the cost does not grow with the queue.
  template <typename Suits>
  Command* first(Suits suits) const {
    constexpr int kTriesPerWidth = 32;
    Command* found = nullptr;
    for (const auto& [width, equals] : by_width_) {
      int tries = kTriesPerWidth;
      for (Command* command : equals) {
        if (command->promised) continue;
        if (tries-- == 0 || (found && StandsBefore()(found, command))) break;
        if (!suits(*command)) continue;
        found = command;
        break;
      }
    }
    return found;
  }

  std::size_t count_before(const Command& command) const {
    return std::ranges::count_if(by_age_, [&](const auto& other) {
      return StandsBefore().operator()<Command>(other.second, &command);
    });
  }

 private:
  std::map<JobId, Command*> by_age_;
  std::map<std::uint32_t, std::set<Command*, StandsBefore>> by_width_;
  double charge_ = 0;
};

}  // namespace ct
