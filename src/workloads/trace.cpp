#include "workloads/trace.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/layout.hpp"
#include "core/rng.hpp"
#include "core/text.hpp"
#include "sim/workload.hpp"

namespace ct::workloads {
namespace {

using formats::JobRow;

constexpr double kFaithfulWithin = 0.1;
constexpr double kSlowToSimulateSeconds = 86400;

class Converter {
 public:
  Converter(const Trace& trace, const Conversion& conversion)
      : conversion_(conversion), rng_(conversion.seed), machine_(trace.processors) {
    origin_s_ = trace.jobs[0].row.arrival_s;
    for (const TraceJob& job : trace.jobs) {
      origin_s_ = std::min(origin_s_, job.row.arrival_s);
      if (trace.processors == 0) machine_ = std::max(machine_, job.processors);
    }
  }

  Result<JobRow> convert(TraceJob job, std::size_t index) {
    JobRow& row = job.row;
    row.arrival_s = scaled(row.arrival_s - origin_s_);
    for (auto* delay : {&row.deadline_s, &row.cancel_s}) {
      if (*delay) *delay = scaled(**delay);
    }
    if (std::max({row.arrival_s, row.deadline_s.value_or(0), row.cancel_s.value_or(0)}) >
        formats::kMaxJobSeconds) {
      return fail(COTENANT_LIMIT, "line {}: a time is over {:g} s; check its unit, and --speed",
                  row.line, formats::kMaxJobSeconds);
    }
    span_s_ = std::max(span_s_, row.arrival_s);
    if (row.tenant.empty()) row.tenant = fmt::format("tenant{}", index % conversion_.tenants + 1);
    if (row.kernel.empty()) row.kernel = kernel_for(job.application);
    const double share = std::min(job.processors * slots_per_processor(), slots());
    if (share > 0) row.replicas = static_cast<std::uint32_t>(std::max(std::round(share), 1.0));
    if (job.duration_s) {
      row.replicas = std::max(row.replicas, 1U);
      CT_TRY(size(row, *job.duration_s / conversion_.speed, share > 0 ? share : row.replicas));
    }
    return std::move(row);
  }

  void explain(std::vector<std::string>& notes) const {
    if (slots_per_processor() < 1) {
      notes.push_back(
          fmt::format("{:g} processors become {} slots; each job gets its share, rounded "
                      "and at least 1",
                      machine_, slots()));
    }
    if (slot_s_ == 0) return;
    const truth::Platform* platform = conversion_.platform;
    notes.push_back(
        platform != nullptr
            ? fmt::format("jobs are sized to last as long as in the trace{}, each alone on its "
                          "replicas of {} ({})",
                          conversion_.keep == Keep::load ? " but for the rounding of slots" : "",
                          printable(platform->name), printable(platform->basis))
            : fmt::format("jobs are sized as if a group took {:g} ms; give --platform for true "
                          "durations",
                          conversion_.group_ms));
    if (const double busy_s = slot_s_ / slots(); busy_s > kSlowToSimulateSeconds) {
      notes.push_back(fmt::format(
          "this is {:.3g} days of work, which a policy that learns is slow to simulate; --speed "
          "shortens all times alike",
          busy_s / 86400));
    }
    if (inexact_ != 0) {
      notes.push_back(
          fmt::format("{} jobs are so short that whole groups miss their durations by "
                      "over {:g}%",
                      inexact_, 100 * kFaithfulWithin));
    }
    if (span_s_ > 0 && slot_s_ > (1 + kFaithfulWithin) * source_slot_s_) {
      notes.push_back(fmt::format(
          "rounding raises the offered load from {:.3g} to {:.3g} of the slots{}",
          source_slot_s_ / span_s_ / slots(), slot_s_ / span_s_ / slots(),
          conversion_.keep == Keep::load ? "" : "; --keep load shortens narrow jobs instead"));
    }
  }

 private:
  double slots() const { return conversion_.slots; }
  double slots_per_processor() const { return machine_ > slots() ? slots() / machine_ : 1; }

  // A double holds a Unix time only to a quarter of a microsecond.
  double scaled(double seconds) const {
    const double ticks_per_s = origin_s_ > 1e6 && conversion_.speed <= 1 ? 1e6 : 1e9;
    return std::round(seconds / conversion_.speed * ticks_per_s) / ticks_per_s;
  }

  const std::string& kernel_for(const std::string& application) {
    const std::vector<std::string>& pool = conversion_.kernels;
    if (application.empty()) return pool[rng_.below(pool.size())];
    return pool[applications_.try_emplace(application, applications_.size()).first->second %
                pool.size()];
  }

  Result<double> group_ms(const JobRow& row) {
    if (conversion_.platform == nullptr) return conversion_.group_ms;
    const auto [known, is_new] = group_ms_.try_emplace({row.kernel, row.replicas});
    if (is_new) {
      // For the simulator's own way of finding a kernel, and of refusing one.
      CT_ASSIGN(const sim::Workload one, sim::make_workload({&row, 1}, *conversion_.platform));
      const truth::Share alone{one.jobs[0].kernel, row.replicas};
      conversion_.platform->behaviour->group_ms({&alone, 1}, {&known->second, 1});
    }
    return known->second;
  }

  // `share` is the slots that it would hold without rounding.
  Result<void> size(JobRow& row, double duration_s, double share) {
    CT_ASSIGN(const double each_ms, group_ms(row));
    const double wanted_s =
        duration_s * (conversion_.keep == Keep::load ? share / row.replicas : 1);
    const double rounds = std::max(std::round(wanted_s * 1000 / each_ms), 1.0);
    if (!(rounds * row.replicas <= kMaxGroups)) {
      return fail(COTENANT_LIMIT,
                  "line {}: {:g} s take more than {} groups of {}; check the unit, or shorten all "
                  "times with --speed",
                  row.line, wanted_s, kMaxGroups, row.kernel);
    }
    row.groups = static_cast<std::uint64_t>(rounds) * row.replicas;
    const double got_s = rounds * each_ms / 1000;
    if (wanted_s > 0 && std::abs(got_s - wanted_s) > kFaithfulWithin * wanted_s) ++inexact_;
    source_slot_s_ += duration_s * share;
    slot_s_ += got_s * row.replicas;
    return {};
  }

  const Conversion& conversion_;
  Rng rng_;
  double machine_;
  double origin_s_ = 0;
  std::map<std::string, std::size_t> applications_;                   // numbered as they appear
  std::map<std::pair<std::string, std::uint32_t>, double> group_ms_;  // by kernel and replicas

  double span_s_ = 0;
  double source_slot_s_ = 0;
  double slot_s_ = 0;
  std::size_t inexact_ = 0;
};

}  // namespace

Result<bool> has_room(std::size_t jobs, const ReadOptions& options) {
  if (options.limit && jobs >= *options.limit) return false;
  if (jobs <= formats::kMaxJobs) return true;
  return fail(COTENANT_LIMIT, "there are more than {} jobs; take the first ones with --limit",
              formats::kMaxJobs);
}

Result<Imported> convert(Trace trace, const Conversion& conversion) {
  CT_ASSERT(!trace.jobs.empty() && !conversion.kernels.empty());
  Converter converter(trace, conversion);
  Imported imported{.notes = std::move(trace.notes)};
  imported.jobs.reserve(trace.jobs.size());
  for (TraceJob& job : trace.jobs) {
    CT_ASSIGN(JobRow row, converter.convert(std::move(job), imported.jobs.size()));
    imported.jobs.push_back(std::move(row));
  }
  converter.explain(imported.notes);
  formats::sort_by_arrival(imported.jobs);
  if (conversion.platform != nullptr) {
    CT_TRY(sim::make_workload(imported.jobs, *conversion.platform));
  }
  return imported;
}

}  // namespace ct::workloads
