#include "report/portrait.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace ct::report {
namespace {

constexpr std::size_t kMaxPortraits = 12;
constexpr std::size_t kMaxLeases = 1200;
constexpr std::size_t kOpeningLeasesPerSlot = 25;
constexpr std::size_t kMaxStretches = 8000;
constexpr std::size_t kMaxColumns = 500;
constexpr std::size_t kMaxWaits = 401;

// For each of the platform's kernels, its index in the portrait.
std::vector<std::uint32_t> name_kernels(const truth::Platform& platform,
                                        const sim::Workload& workload, Portrait& portrait) {
  std::vector<std::size_t> jobs(platform.kernels.size());
  for (const sim::Job& job : workload.jobs) ++jobs[job.kernel];
  std::vector<std::uint32_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](auto kernel) { return jobs[kernel]; });
  std::vector<std::uint32_t> indexes(jobs.size(), kMaxNamedKernels);
  for (const std::uint32_t kernel : order) {
    portrait.has_other_kernels = jobs[kernel] > 0 && portrait.kernels.size() == kMaxNamedKernels;
    if (jobs[kernel] == 0 || portrait.has_other_kernels) break;
    indexes[kernel] = portrait.kernels.size();
    portrait.kernels.push_back(platform.kernels[kernel]);
  }
  return indexes;
}

// The time that each slot spent on each kernel, and on loads, in columns.
class Tally {
 public:
  Tally(std::uint32_t slots, double end_s)
      : columns_(std::min(kMaxColumns, kMaxStretches / slots)),
        columns_per_s_(static_cast<double>(columns_) / end_s),
        cells_(slots * columns_) {}

  void add(const Lease& lease) {
    spread(lease.stay.slot, kLoading, lease.stay.granted, lease.stay.working);
    spread(lease.stay.slot, lease.kernel, lease.stay.working, lease.stay.released);
  }

  // A stretch goes to the kernel in it that has been shown least for its time. Giving it to the one
  // that worked longest would paint an even mix in one colour.
  std::vector<std::vector<Stretch>> stretches() const {
    std::vector<std::vector<Stretch>> slots(cells_.size() / columns_);
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      std::array<double, kLoading> unshown{};
      for (const auto& cell : std::span(cells_).subspan(slot * columns_, columns_)) {
        Stretch stretch{.loading = cell[kLoading]};
        for (std::uint32_t kernel = 0; kernel < kLoading; ++kernel) {
          if (cell[kernel] == 0) continue;
          unshown[kernel] += cell[kernel];
          if (stretch.working == 0 || unshown[kernel] > unshown[stretch.kernel])
            stretch.kernel = kernel;
          stretch.working += cell[kernel];
        }
        unshown[stretch.kernel] -= stretch.working;
        slots[slot].push_back(stretch);
      }
    }
    return slots;
  }

 private:
  static constexpr std::size_t kLoading = kMaxNamedKernels + 1;

  void spread(SlotIndex slot, std::size_t use, Nanos from, Nanos to) {
    const double first = to_seconds(from) * columns_per_s_;
    const double last = to_seconds(to) * columns_per_s_;
    for (auto column = static_cast<std::size_t>(first); column < columns_ && column < last;
         ++column) {
      cells_[slot * columns_ + column][use] +=
          std::min(last, column + 1.0) - std::max<double>(first, column);
    }
  }

  std::size_t columns_;
  double columns_per_s_;
  std::vector<std::array<double, kLoading + 1>> cells_;
};

std::vector<double> ranked_waits(const sim::Workload& workload, const sim::Run& run) {
  std::vector<float> waits;
  for (std::size_t i = 0; i < run.jobs.size(); ++i) {
    if (run.jobs[i].state != JobState::done || !run.jobs[i].started) continue;
    waits.push_back(to_seconds(*run.jobs[i].started - workload.jobs[i].arrival));
  }
  std::ranges::sort(waits);
  if (waits.size() <= kMaxWaits) return {waits.begin(), waits.end()};
  std::vector<double> ranked;
  for (std::size_t i = 1; i <= kMaxWaits; ++i) {
    ranked.push_back(waits[i * waits.size() / kMaxWaits - 1]);
  }
  return ranked;
}

}  // namespace

std::vector<std::size_t> variants_to_portray(const experiment::Design& design) {
  // Policies take turns, so that a long sweep of one hides no other.
  std::vector<std::vector<std::size_t>> by_policy(design.policies.size());
  for (std::size_t i = 0; i < design.variants.size(); ++i) {
    by_policy[design.variants[i].policy].push_back(i);
  }
  std::vector<std::size_t> shares(by_policy.size());
  for (std::size_t left = std::min(kMaxPortraits, design.variants.size()), turn = 0; left > 0;
       turn = (turn + 1) % shares.size()) {
    if (shares[turn] == by_policy[turn].size()) continue;
    ++shares[turn];
    --left;
  }
  std::vector<std::size_t> chosen;
  for (std::size_t policy = 0; policy < shares.size(); ++policy) {
    const std::size_t gaps = std::max<std::size_t>(shares[policy], 2) - 1;
    for (std::size_t i = 0; i < shares[policy]; ++i) {
      chosen.push_back(by_policy[policy][i * (by_policy[policy].size() - 1) / gaps]);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

void portray(const truth::Platform& platform, const sim::Workload& workload, const sim::Run& run,
             Portrait& portrait) {
  const std::vector<std::uint32_t> kernels = name_kernels(platform, workload, portrait);
  portrait.slots = std::min(platform.slots, kMaxPortrayedSlots);
  portrait.waits_s = ranked_waits(workload, run);
  portrait.is_cut = run.timeline_is_cut;
  if (run.timeline.empty()) return;
  portrait.end_s = to_seconds(run.timeline.back().released);

  const bool few = run.timeline.size() <= kMaxLeases || portrait.end_s == 0;
  const std::size_t opening = std::min(kMaxLeases, kOpeningLeasesPerSlot * platform.slots);
  const Nanos leases_end = (few ? run.timeline.back() : run.timeline[opening]).released;
  portrait.leases_end_s = to_seconds(leases_end);
  std::optional<Tally> tally;
  if (!few) tally.emplace(portrait.slots, portrait.end_s);
  for (const sim::Stay& stay : run.timeline) {
    if (stay.slot >= portrait.slots) continue;
    Lease lease{stay, kernels[workload.jobs[stay.job].kernel]};
    lease.stay.working = std::min(stay.working, stay.released);
    if (stay.granted < leases_end) portrait.leases.push_back(lease);
    if (tally) tally->add(lease);
  }
  if (tally) portrait.stretches = tally->stretches();
}

}  // namespace ct::report
