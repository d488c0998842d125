// How fast jobs must arrive to load a platform to a given share.
#pragma once

#include <span>

#include "formats/jobs.hpp"
#include "sim/simulation.hpp"

namespace ct::workloads {

// The jobs a second that a policy finishes when all of them are there from the start. Deadlines and
// cancellations, which count from arrival, are left out.
Result<double> capacity_per_s(std::span<const formats::JobRow> jobs,
                              const truth::Platform& platform, const sim::Settings& settings);

// It has four digits, so that it can be quoted exactly, and a simulation's last digit cannot change
// the arrivals.
double gap_ms_for(double load, double capacity_per_s);

}  // namespace ct::workloads
