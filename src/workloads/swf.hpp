// The Standard Workload Format of the Parallel Workloads Archive, version 2.2.
#pragma once

#include "formats/encoding.hpp"
#include "workloads/trace.hpp"

namespace ct::workloads {

// Whether one of the first lines is a job of that format.
Result<bool> looks_like_swf(const formats::ByteSource& source);

// Failed and cancelled jobs count for as long as they ran.
Result<Trace> read_swf(const formats::ByteSource& source, const ReadOptions& options);

}  // namespace ct::workloads
