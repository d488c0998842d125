// Any CSV file of jobs, read through a mapping of its columns.
#pragma once

#include "formats/encoding.hpp"
#include "workloads/mapping.hpp"
#include "workloads/trace.hpp"

namespace ct::workloads {

// A row with a missing or impossible value is skipped. A value that could mean two things is an
// error, since its neighbours may have been misread too.
Result<Trace> read_mapped_csv(const formats::ByteSource& source, Mapping mapping,
                              const ReadOptions& options);

}  // namespace ct::workloads
