// Narrows a trace to a time, or to some jobs.
#pragma once

#include <string>
#include <vector>

#include "core/id_ranges.hpp"
#include "core/result.hpp"
#include "trace/trace.hpp"

namespace ct::trace {

// Also sorts the spans. One that is cut keeps the share of its groups that its time does.
void cut(Trace& trace, Nanos begin, Nanos end);

// An empty list stands for all.
struct Selection {
  IdRanges jobs;
  std::vector<std::string> tenants;
  std::vector<std::string> devices;
};

// Naming jobs also narrows the time to theirs. It is an error if none of them is there.
Result<void> select(Trace& trace, const Selection& selection);

}  // namespace ct::trace
