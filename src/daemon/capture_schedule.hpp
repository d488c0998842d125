// Decides when a capture is taken, and of what time.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "config/tracing.hpp"
#include "trace/trace.hpp"

namespace ct::daemon {

class CaptureSchedule {
 public:
  struct Order {
    std::string_view trigger;  // for the file's name
    trace::Cause cause;
    Nanos begin{};
    Nanos end{};
  };

  void configure(const config::Capturing& settings, Nanos now);
  const config::Capturing& settings() const { return settings_; }

  // Each does nothing unless it is a trigger and the last one has been left behind.
  void job_failed(JobId job, Nanos at);
  void job_waited(JobId job, Nanos since, Nanos until);
  void measured(trace::Quantity quantity, std::string_view name, Nanos at, double value);

  std::optional<Nanos> next_deadline() const;

  // One whose time is over.
  std::optional<Order> take_due(Nanos now);

 private:
  bool is_armed(Nanos at) const { return !triggered_ && at >= armed_at_; }
  void trigger(std::string_view name, trace::Cause cause);

  config::Capturing settings_;
  std::optional<Nanos> periodic_at_;
  std::optional<Order> triggered_;
  std::optional<Nanos> last_trigger_at_;
  Nanos armed_at_{};
  // A series triggers when it crosses its threshold, and not while it stays over it.
  std::set<std::pair<trace::Quantity, std::string>> over_;
};

}  // namespace ct::daemon
