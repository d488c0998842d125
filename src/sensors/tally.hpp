// Turns a meter's readings into steps. It has no clock and reads nothing.
#pragma once

#include <span>

#include "sensors/readings.hpp"
#include "sensors/sensor.hpp"

namespace ct::sensors {

// How long a step stays open for a counter to return and bridge what was missed.
inline constexpr Nanos kCounterPatience = std::chrono::seconds(5);

class Tally {
 public:
  Tally(std::size_t meter, const std::vector<Rail>& rails);

  // A value for each rail, before its scale: joules so far, or the watts since the last call.
  void add(Nanos at, std::span<const Result<double>> values);

  // Makes the open step a gap, and counts anew from the next values.
  void interrupt(std::string reason);

  // Ends the open step at the last `add`. Empty if no time has passed, or a counter is awaited or
  // has yet to move.
  std::optional<Step> close();

 private:
  struct Account {
    Rail rail;
    double joules = 0;            // in the open step
    std::optional<double> count;  // the last that was believed
    Nanos counted_at{};
    Nanos moved_at{};
    double highest_watts = 0;
    std::string awaited;  // why the last count was not believed
    bool doubted = false;
  };

  void add_watts(Account& account, Nanos span, const Result<double>& watts);
  void add_count(Account& account, Nanos at, const Result<double>& count);
  static Result<double> joules_since(const Account& account, Nanos at, double count);
  void mark_gap(const Account& account, std::string_view reason);

  std::size_t meter_;
  std::vector<Account> accounts_;
  std::optional<Nanos> begin_;
  Nanos end_{};
  std::string gap_;
};

}  // namespace ct::sensors
