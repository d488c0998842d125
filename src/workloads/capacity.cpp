#include "workloads/capacity.hpp"

#include <charconv>

namespace ct::workloads {

Result<double> capacity_per_s(std::span<const formats::JobRow> jobs,
                              const truth::Platform& platform, const sim::Settings& settings) {
  CT_ASSIGN(sim::Workload batch, sim::make_workload(jobs, platform));
  for (sim::Job& job : batch.jobs) {
    job.arrival = {};
    job.deadline.reset();
    job.cancel.reset();
  }
  CT_ASSIGN(const sim::Run run, sim::simulate(platform, batch, settings));
  if (run.figures.makespan_s <= 0) {
    return fail(COTENANT_INVALID, "the jobs take no time, so no rate loads the platform");
  }
  return static_cast<double>(jobs.size()) / run.figures.makespan_s;
}

double gap_ms_for(double load, double capacity_per_s) {
  double gap_ms = 1000 / (load * capacity_per_s);
  const std::string digits = fmt::format("{:.4g}", gap_ms);
  std::from_chars(digits.data(), digits.data() + digits.size(), gap_ms);
  return gap_ms;
}

}  // namespace ct::workloads
