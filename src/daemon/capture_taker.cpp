#include "daemon/capture_taker.hpp"

#include <system_error>

#include "daemon/log.hpp"
#include "trace/capture_file.hpp"
#include "trace/selection.hpp"

namespace ct::daemon {

void CaptureTaker::begin(CaptureSchedule::Order order, const config::Capturing& limits) {
  question_ = trace::Question{.from = order.begin};
  order_ = std::move(order);
  limits_ = limits;
}

void CaptureTaker::read_page(const trace::Source& source) {
  trace::Page page = trace::write_page(source, question_.value(), std::nullopt);
  pages_.push_back(std::move(page.text));
  question_ = page.next;
  if (question_) return;
  is_writing_ = true;
  try {
    writer_ = std::jthread([this] {
      const Result<void> written = write();
      if (!written && !has_failed_)
        warn({"capture_lost"}, "a capture was not kept: {}", written.error().message);
      has_failed_ = !written;
      pages_.clear();
      is_writing_ = false;
    });
  } catch (const std::system_error& error) {
    warn({"capture_lost"}, "a capture was not kept, for want of a thread: {}", error.what());
    pages_.clear();
    is_writing_ = false;
  }
}

void CaptureTaker::stop_reading() {
  if (std::exchange(question_, {})) pages_.clear();
}

Result<void> CaptureTaker::write() {
  std::size_t next = 0;
  const auto replay = [&](std::string_view /*question*/) -> Result<std::string> {
    return std::move(pages_.at(next++));
  };
  CT_ASSIGN(trace::Trace trace, trace::fetch({.most_spans = ~std::size_t{0}}, replay));
  trace.cause = order_.cause;
  trace::cut(trace, trace.begin, std::clamp(order_.end, trace.begin, trace.end));
  return store_.add(order_.trigger, trace::encode_capture(trace), limits_);
}

}  // namespace ct::daemon
