#include "energy/splitter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ct::energy {
namespace {

constexpr double kLeastOtherLoad = 0.25;  // the system counts in tenths of a processor and a step

// How far the model and the idle power may be off. What a step has more or less than both expect is
// shared by these, so a tiny job does not pay for the sensor's noise.
constexpr double kModelDoubt = 0.25;
constexpr double kIdleDoubt = 0.01;
constexpr double kMostCorrection = 2;

constexpr int kStepsToLowerIdle = 5;
constexpr Nanos kRevisionGap = std::chrono::seconds(1);

double overlap_s(Nanos begin, Nanos end, Nanos other_begin, Nanos other_end) {
  return to_seconds(std::max(std::min(end, other_end) - std::max(begin, other_begin), Nanos{}));
}

double correction(double expected_w, double above_w, double idle_w) {
  if (expected_w <= 0) return 0;
  const double doubt = std::pow(kModelDoubt * expected_w, 2);
  const double trust = doubt / (doubt + std::pow(kIdleDoubt * idle_w, 2));
  return std::clamp(1 + trust * (above_w / expected_w - 1), 0.0, kMostCorrection);
}

}  // namespace

void Splitter::hold(Nanos now, std::uint64_t place, const Holder& holder) {
  open_[place] = {.holder = holder, .begin = now, .reported = now};
}

void Splitter::count_chunk(std::uint64_t place, std::uint64_t groups, Nanos begin, Nanos end) {
  const auto found = open_.find(place);
  if (found == open_.end() || chunks_.size() == kMostPending) return;
  Stint& stint = found->second;
  // The times are a worker's word.
  begin = std::max(begin, stint.reported);
  stint.reported = end = std::max(end, begin + Nanos(1));
  chunks_.push_back({stint.holder.work, static_cast<double>(groups), begin, end});
}

void Splitter::release(Nanos now, std::uint64_t place) {
  const auto found = open_.find(place);
  if (found == open_.end()) return;
  Stint& stint = found->second;
  stint.end = stint.reported = now;
  if (ended_.size() < kMostPending) ended_.push_back(stint);
  open_.erase(found);
}

void Splitter::restore(const PowerTerms& terms) {
  model_.restore(terms);
  idle_.restore(terms.idle_w);
}

void Splitter::skip_to(Nanos end) {
  std::erase_if(ended_, [&](const Stint& stint) { return stint.end <= end; });
  std::erase_if(chunks_, [&](const Chunk& chunk) { return chunk.end <= end; });
}

Splitter::Survey Splitter::survey(Nanos begin, Nanos end) const {
  const double length_s = to_seconds(end - begin);
  Survey found;
  std::unordered_map<WorkKey, std::size_t> load_of;
  const auto add = [&](const Stint& stint) {
    const Holder& holder = stint.holder;
    const double slots = holder.slots * overlap_s(begin, end, stint.begin, stint.end) / length_s;
    if (slots <= 0) return;
    const auto [entry, is_new] = load_of.try_emplace(holder.work, found.loads.size());
    if (is_new) found.loads.push_back({.work = holder.work, .is_kernel = holder.is_kernel});
    Load& load = found.loads[entry->second];
    load.slots += slots;
    // A long group has yet to be reported, and is taken to go as the last did.
    if (const double silent_s = overlap_s(begin, end, stint.reported, stint.end); silent_s > 0)
      load.groups_per_s += model_.latest_pace(holder.work) * silent_s / length_s;
    found.parts.push_back({&stint, entry->second, slots});
    found.slots += slots;
  };
  for (const Stint& stint : ended_) add(stint);
  for (const auto& [place, stint] : open_) add(stint);

  for (const Chunk& chunk : chunks_) {
    const auto entry = load_of.find(chunk.work);
    if (entry == load_of.end()) continue;
    found.loads[entry->second].groups_per_s += chunk.groups / length_s *
                                               overlap_s(begin, end, chunk.begin, chunk.end) /
                                               to_seconds(chunk.end - chunk.begin);
  }

  std::ranges::sort(found.parts, {}, [](const Part& part) { return part.stint->begin; });
  Nanos covered = begin;
  for (const Part& part : found.parts) {
    found.awake += overlap_s(covered, end, part.stint->begin, part.stint->end) / length_s;
    covered = std::max(covered, std::min(part.stint->end, end));
  }
  return found;
}

void Splitter::gauge_idle(const Reading& reading, bool has_jobs) {
  const Nanos length = reading.end - reading.begin;
  const double watts = reading.joules / to_seconds(length);
  // The step after a job still has some of its power.
  const bool is_quiet = !std::exchange(had_jobs_, has_jobs) && !has_jobs;
  if (watts <= 0) return;
  const bool is_below = watts < (1 - IdleGauge::kNoise) * idle_.watts().value_or(0);
  steps_below_idle_ = is_below ? steps_below_idle_ + 1 : 0;
  if (is_quiet) {
    idle_.record(watts, length);
  } else if (steps_below_idle_ >= kStepsToLowerIdle) {
    idle_.lower_to(watts);
  }
}

Split Splitter::split(const Reading& reading) {
  const double length_s = to_seconds(reading.end - reading.begin);
  Split split{.meter = std::llround(reading.joules * 1e6)};
  Microjoules left = split.meter;
  const auto take = [&](double watts) {
    const Microjoules taken = std::min<Microjoules>(std::llround(watts * length_s * 1e6), left);
    left -= taken;
    return taken;
  };
  if (length_s <= 0) {
    split.unassigned = left;
    return split;
  }
  Survey found = survey(reading.begin, reading.end);
  split.slots = found.slots;
  gauge_idle(reading, !found.parts.empty());
  const double idle_w = idle_.watts().value_or(0);
  const double watts = reading.joules / length_s;

  const double others = reading.busy_processors.value_or(0) - found.slots;
  if (others >= kLeastOtherLoad) found.loads.push_back({.work = kOtherPrograms, .slots = others});
  if (!found.loads.empty()) {
    const std::vector<double> own = model_.learn({found.loads, found.awake, idle_w, watts});
    const double scale = correction(std::reduce(own.begin(), own.end()), watts - idle_w, idle_w);
    std::vector<Reviser::Part> parts;
    for (const Part& part : found.parts) {
      const Holder& holder = part.stint->holder;
      const double share = part.slots / found.loads[part.load].slots;
      split.shares.push_back({holder.job, holder.tenant, take(scale * own[part.load] * share)});
      parts.push_back({split.shares.back(), part.load, share});
    }
    // Also when a job has ended, since that is when people ask.
    if (!found.parts.empty() && (open_.empty() || reading.end >= revised_ + kRevisionGap)) {
      split.revisions = reviser_.revise(reading.end, model_);
      revised_ = reading.end;
    }
    reviser_.keep(reading.end, found.loads, std::move(parts), model_);
    if (others >= kLeastOtherLoad) split.unassigned = take(scale * own.back());
  }
  const bool is_noise = to_joules(left) <= (1 + IdleGauge::kNoise) * idle_w * length_s;
  split.idle = is_noise ? std::exchange(left, 0) : take(idle_w);
  split.unassigned += left;
  skip_to(reading.end);
  return split;
}

}  // namespace ct::energy
