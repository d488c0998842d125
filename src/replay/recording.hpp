// A live run, saved so that the simulator can repeat it. docs/workloads.md has the format.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/jobs.hpp"
#include "replay/catalog.hpp"
#include "replay/summary.hpp"

namespace ct::replay {

inline constexpr std::uint64_t kRecordingVersion = 1;
inline constexpr const char* kRecordedJobs = "jobs.csv";
inline constexpr const char* kRecordedObservations = "observations.csv";

struct Recording {
  std::string policy;
  std::optional<std::uint64_t> seed;  // empty if the daemon does not tell
  DeviceEntry device;
  std::uint64_t observations_before = 0;  // of the run's kernels; the model was cold if none
  std::vector<formats::JobRow> jobs;      // as they reached the daemon
  std::vector<Outcome> outcomes;          // one for each
  std::string later_policy;               // that was in force at the end, if it was another
};

// Sets the jobs and outcomes from a round, whose `rows`, `jobs` and `outcomes` are in one order.
void take_round(Recording& recording, std::span<const formats::JobRow> rows,
                std::span<const Job> jobs, std::span<const Outcome> outcomes);

// Times count from each job's recorded arrival.
Summary summarise(const Recording& recording);

// Creates the folder. Fails if it could not be written, or if a file in it would be replaced.
Result<void> prepare_recording(const std::string& folder);

// The file that makes it a recording comes last, so one that was cut short is not taken for whole.
Result<void> write_recording(const std::string& folder, const Recording& recording,
                             std::string_view observations);
Result<Recording> read_recording(const std::string& folder);

}  // namespace ct::replay
