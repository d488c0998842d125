// Jobs files, and arrival traces read as jobs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::formats {

struct JobRow {
  std::size_t line = 0;
  double arrival_s = 0;
  std::string tenant;
  std::string kernel;
  std::uint64_t groups = 1;
  std::uint32_t replicas = 0;  // 0: no cap
  std::int32_t priority = 0;
  std::optional<double> deadline_s;  // from arrival
  std::optional<double> cancel_s;    // from arrival: its owner gives it up, unless it has ended

  bool operator==(const JobRow&) const = default;
};

// What a trace leaves unsaid. Equal options give equal jobs.
struct TraceOptions {
  std::vector<std::string> kernels;      // not empty; one is drawn for each request
  std::uint32_t tenants = 4;             // not 0; requests are dealt out to them in turn
  std::uint64_t tokens_per_group = 128;  // not 0
};

struct JobsFile {
  bool is_trace = false;
  std::vector<JobRow> jobs;        // by arrival, then by line; at least one
  std::vector<std::string> notes;  // for the user: what was skipped or ignored
};

// Tells the two kinds apart by their header.
Result<JobsFile> parse_jobs(std::string_view bytes, const TraceOptions& trace);

}  // namespace ct::formats
