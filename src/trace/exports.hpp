// A trace for other programs and for people. Times count from its beginning, and names may hold
// any bytes.
#pragma once

#include <string>

#include "trace/trace.hpp"

namespace ct::trace {

// The Trace Event Format, which Perfetto and chrome://tracing open.
std::string to_chrome_json(const Trace& trace);

// A row for each span and each sample.
std::string to_csv(const Trace& trace);

// A whole SVG file, of a size that does not grow with the trace.
std::string to_svg(const Trace& trace);

}  // namespace ct::trace
