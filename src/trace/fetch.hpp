// Gets a trace from the daemon's ring.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.hpp"
#include "trace/trace.hpp"

namespace ct::trace {

struct Request {
  std::optional<Nanos> last;   // without this or `since`, all that the ring holds
  std::optional<Nanos> since;  // on the trace's clock, CLOCK_MONOTONIC
  bool with_waits = true;      // leaving them out saves a look at every job that is waiting
  // Once it has about this many, it leaves out older ones, as `spans_lost_until` then says.
  std::size_t most_spans = 50'000'000;
};

// It does `control.tell(wire::AskTrace{}, text)`.
using Ask = std::function<Result<std::string>(std::string_view)>;

// Asks once for each page of about 1,700 short jobs. Spans are cut to the time that was asked for,
// and unfinished ones end at its end. Names are printable, and label 0 is empty.
Result<Trace> fetch(const Request& request, const Ask& ask);

}  // namespace ct::trace
