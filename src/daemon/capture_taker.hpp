// Takes one capture at a time: a page in each turn of the event loop, and the rest on a thread.
#pragma once

#include <atomic>
#include <thread>

#include "daemon/capture_schedule.hpp"
#include "daemon/capture_store.hpp"
#include "trace/page.hpp"

namespace ct::daemon {

// Destruction waits for a file that is being written.
class CaptureTaker {
 public:
  explicit CaptureTaker(const CaptureStore& store) : store_(store) {}

  bool is_reading() const { return question_.has_value(); }
  bool is_busy() const { return is_reading() || is_writing_; }

  // Only while it is not busy.
  void begin(CaptureSchedule::Order order, const config::Capturing& limits);

  // Only while it is reading.
  void read_page(const trace::Source& source);

  void stop_reading();

 private:
  Result<void> write();

  const CaptureStore& store_;
  std::optional<trace::Question> question_;

  // The thread's, while it is writing.
  CaptureSchedule::Order order_;
  config::Capturing limits_;
  std::vector<std::string> pages_;
  bool has_failed_ = false;

  std::atomic<bool> is_writing_ = false;
  std::jthread writer_;
};

}  // namespace ct::daemon
