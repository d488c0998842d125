// What holds for jobs, whichever file they came from.
#pragma once

#include "formats/jobs.hpp"
#include "fuzz.hpp"
#include "workloads/trace.hpp"

namespace ct::fuzz {

// They can be saved as a jobs file, whose reader checks each range, and come back the same.
inline void check_jobs(std::span<const formats::JobRow> jobs) {
  auto again = formats::parse_jobs(formats::write_jobs(jobs), {.kernels = {"aes"}});
  CT_ASSERT(again && again->jobs.size() == jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    again->jobs[i].line = jobs[i].line;
    CT_ASSERT(again->jobs[i] == jobs[i]);
  }
}

inline void check_import(const Result<workloads::Trace>& trace) {
  if (!accepted(trace)) return;
  const auto imported = workloads::convert(*trace, {.kernels = {"aes", "kmp"}, .slots = 8});
  if (!accepted(imported)) return;
  check_notes(imported->notes);
  check_jobs(imported->jobs);
}

}  // namespace ct::fuzz
