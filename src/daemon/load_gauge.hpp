// The context of live observations: the shares of all processors' time lately.
#pragma once

#include <string>
#include <vector>

#include "core/ids.hpp"
#include "os/cpu_load.hpp"

namespace ct::daemon {

class LoadGauge {
 public:
  // The system counts in ticks of 10 ms, so a shorter span would be mostly rounding.
  static constexpr Nanos kShortestSpan = std::chrono::milliseconds(250);
  // A longer one was mostly a lull between jobs, and says nothing about now.
  static constexpr Nanos kLongestSpan = std::chrono::seconds(2);

  static std::vector<std::string> names() { return {"cpu_user", "cpu_kernel", "cpu_idle"}; }

  bool is_due(Nanos now) const { return now >= taken_ + kShortestSpan; }

  void update(Nanos now, const std::optional<os::CpuTicks>& ticks) {
    shares_.clear();
    if (ticks && ticks_ && now <= taken_ + kLongestSpan) {
      // Idle time can run backwards.
      const auto gain = [&](std::uint64_t os::CpuTicks::*part) {
        const std::uint64_t after = (*ticks).*part;
        const std::uint64_t before = (*ticks_).*part;
        return static_cast<double>(after > before ? after - before : 0);
      };
      const double user = gain(&os::CpuTicks::user);
      const double kernel = gain(&os::CpuTicks::kernel);
      const double idle = gain(&os::CpuTicks::idle);
      if (const double all = user + kernel + idle; all > 0) {
        shares_ = {user / all, kernel / all, idle / all};
      }
    }
    ticks_ = ticks;
    taken_ = now;
  }

  // From 0 to 1, in the order of `names`. Empty if unknown.
  const std::vector<double>& shares() const { return shares_; }

 private:
  Nanos taken_ = Nanos::min();
  std::optional<os::CpuTicks> ticks_;
  std::vector<double> shares_;
};

}  // namespace ct::daemon
