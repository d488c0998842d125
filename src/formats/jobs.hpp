// Jobs files, and arrival traces read as jobs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::formats {

inline constexpr std::size_t kMaxJobs = 5'000'000;
inline constexpr std::size_t kMaxJobsBytes = std::size_t{512} << 20U;
inline constexpr std::size_t kMaxJobNameBytes = 64;
inline constexpr double kMaxJobSeconds = 1e10;  // takes Unix times
inline constexpr std::int32_t kMaxPriority = 1'000'000'000;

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
  bool strict = false;  // a row without its time or size is an error, and not skipped
};

struct JobsFile {
  bool is_trace = false;
  std::vector<JobRow> jobs;        // by arrival, then by line; at least one
  std::vector<std::string> notes;  // for the user: what was skipped or ignored
};

// Tells the two kinds apart by their header.
Result<JobsFile> parse_jobs(std::string_view bytes, const TraceOptions& trace);

// What parse_jobs reads back equal, but for the lines. It has the optional columns that are used.
std::string write_jobs(std::span<const JobRow> jobs);

// Whether a tenant or a kernel may be called so.
bool is_job_name(std::string_view text);

// Then by line.
void sort_by_arrival(std::vector<JobRow>& jobs);

}  // namespace ct::formats
