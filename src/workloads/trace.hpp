// Another system's jobs, and how they become ours.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "formats/jobs.hpp"
#include "truth/platform.hpp"

namespace ct::workloads {

struct TraceJob {
  formats::JobRow row;  // its tenant and kernel may be empty, and its arrival has any origin
  std::optional<double> duration_s;  // if known, it decides the groups
  double processors = 0;             // if above 0, they decide the replicas
  std::string application;           // if not empty, it decides an empty kernel
};

struct Trace {
  std::vector<TraceJob> jobs;  // at least one
  double processors = 0;       // of the whole machine; 0 if unknown
  std::size_t skipped = 0;
  std::vector<std::string> notes;
};

struct ReadOptions {
  bool strict = false;                 // a row that cannot be used is an error
  std::optional<std::uint64_t> limit;  // reads no further once it has so many jobs
};

// Whether a reader that has `jobs` of them is to take another. An error beyond the most there can
// be.
Result<bool> has_room(std::size_t jobs, const ReadOptions& options);

// What stays as it was where processors are rounded to whole slots.
enum class Keep : std::uint8_t { duration, load };

struct Conversion {
  const truth::Platform* platform = nullptr;
  std::vector<std::string> kernels;  // not empty; for jobs that name none
  std::uint32_t slots = 0;           // not 0
  double group_ms = 1;               // without a platform
  double speed = 1;                  // divides every time
  Keep keep = Keep::duration;
  std::uint32_t tenants = 1;  // not 0; jobs that name none are dealt out to them in turn
  std::uint64_t seed = 1;
};

struct Imported {
  std::vector<formats::JobRow> jobs;  // by arrival, from 0, with the lines of the trace
  std::vector<std::string> notes;
};

// A job gets the groups that take its duration when it runs alone on its replicas.
Result<Imported> convert(Trace trace, const Conversion& conversion);

}  // namespace ct::workloads
