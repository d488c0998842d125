// From the rows of a file to what a Crew runs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "formats/jobs.hpp"
#include "replay/catalog.hpp"
#include "replay/crew.hpp"

namespace ct::replay {

struct PlanOptions {
  std::string device;  // a name or a kind; empty: the best for each kernel
  std::string machsuite_folder;
  double speed = 1;  // divides arrivals, but no time from arrival: the work gets no faster
  std::uint32_t max_processes = 16;
};

struct Plan {
  Cast cast;                // the caller sets its socket and budget
  std::vector<Job> jobs;    // the first arrives at 0
  std::size_t tenants = 0;  // beyond the number of processes, they share one
};

// `rows` are in order of arrival, and not empty. Errors name the line.
Result<Plan> make_plan(std::span<const formats::JobRow> rows, const Catalog& catalog,
                       const PlanOptions& options);

}  // namespace ct::replay
