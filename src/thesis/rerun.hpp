// Simulates the thesis's experiments on the modelled boards.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "experiment/estimate.hpp"
#include "experiment/runner.hpp"
#include "thesis/experiments.hpp"

namespace ct::thesis {

struct Measure {
  std::optional<experiment::Estimate> value;    // empty if unknown
  std::optional<experiment::Estimate> percent;  // of the baseline on the same workload
};

struct Scores {
  Measure makespan_s;
  Measure mean_wait_s;
  Measure energy_j;
};

struct Finding {
  Experiment experiment;
  std::shared_ptr<const truth::Platform> platform;
  std::vector<Scores> scores;  // for each entry
  Scores bound;                // which has no wait
  bool bound_is_proven = true;
};

// Each seed from 1 draws a workload, and seeds the policies on it. Runs that several experiments
// have in common are simulated once.
Result<std::vector<Finding>> rerun(std::span<const Experiment> experiments, std::uint32_t seeds,
                                   const experiment::RunOptions& options);

}  // namespace ct::thesis
