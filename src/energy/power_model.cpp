#include "energy/power_model.hpp"

#include <algorithm>
#include <cmath>

namespace ct::energy {
namespace {

// Of new work, in units of the scale. On an H100 most of a kernel's power goes with its pace.
constexpr double kSlotMean = 0.15;
constexpr double kSlotDeviation = 0.25;
constexpr double kPaceMean = 0.6;
constexpr double kPaceDeviation = 1.2;
constexpr double kAwakeDeviation = 0.2;

// How far a term may wander in one step, as a share of its size.
constexpr double kKernelDrift = 0.004;
constexpr double kProgramDrift = 0.1;
constexpr double kOthersDrift = 0.02;

// What the sum leaves unexplained: shares of the whole power, and of that above idle.
constexpr double kSensorNoise = 0.015;
constexpr double kShapeNoise = 0.04;

// A step that is further off than this many deviations counts as if it were this far.
constexpr double kWildest = 3;
constexpr int kLastingSteps = 3;
constexpr double kTellingWeight = 0.25;

// A first pace that is this many times slower than a later one was that of a cold start.
constexpr double kColdPace = 8;

constexpr std::uint64_t kScoredRows = 100;

constexpr double square(double value) { return value * value; }

}  // namespace

PowerModel::PowerModel(std::uint32_t slots, std::optional<double> most_watts)
    : slots_(std::max(slots, 1U)),
      most_watts_(most_watts),
      state_(kWidth),
      covariance_(kWidth * kWidth) {}

void PowerModel::restore(const PowerTerms& terms) {
  state_[0] = terms.awake_w;
  for (const auto& [work, term] : terms.works) {
    if (dormant_.size() < kMostWorks) dormant_.emplace(work, Dormant{term});
  }
}

PowerTerms PowerModel::terms(double idle_w) const {
  PowerTerms terms{.idle_w = idle_w, .awake_w = std::max(state_[0], 0.0)};
  for (const auto& [work, dormant] : dormant_) terms.works.emplace(work, dormant.term);
  for (std::size_t m = 0; m < members_.size(); ++m) terms.works[members_[m].work] = term_of(m);
  terms.unknown_slot_w = std::max(scale_w_, (most_watts_.value_or(3 * idle_w) - idle_w) / slots_);
  if (most_watts_) return terms;
  for (const auto& [work, term] : terms.works)
    terms.unknown_slot_w = std::max(terms.unknown_slot_w, term.watts());
  return terms;
}

double PowerModel::latest_pace(WorkKey work) const {
  const auto member = std::ranges::find(members_, work, &Member::work);
  if (member != members_.end()) return member->latest_pace;
  const auto dormant = dormant_.find(work);
  return dormant == dormant_.end() ? 0 : dormant->second.term.pace;
}

double PowerModel::paced_slots(std::size_t member, const Load& load) const {
  const double pace = members_[member].pace;
  return load.groups_per_s > 0 && pace > 0 ? load.groups_per_s / pace : load.slots;
}

std::optional<PowerModel::Belief> PowerModel::belief(const Load& load) const {
  const auto found = std::ranges::find(members_, load.work, &Member::work);
  if (found == members_.end()) return std::nullopt;
  const auto member = static_cast<std::size_t>(found - members_.begin());
  const Term term = term_of(member);
  const double paced = paced_slots(member, load);
  const double variance = square(load.slots) * term.slot_variance +
                          square(paced) * term.pace_variance +
                          2 * load.slots * paced * term.covariance;
  return Belief{std::max(load.slots * term.slot_w + paced * term.pace_w, 0.0),
                std::sqrt(std::max(variance, 0.0))};
}

void PowerModel::gauge_scale(const PowerRow& row) {
  double slots = 0;
  for (const Load& load : row.loads) slots += load.slots;
  const double by_limit = (most_watts_.value_or(1.5 * row.idle_w) - row.idle_w) / slots_;
  const double by_row = (row.watts - row.idle_w) / std::max(slots, 1.0);
  scale_w_ = std::max({0.999 * scale_w_, by_limit, most_watts_ ? 0 : by_row, 1e-6});
  if (rows_ == 0) cov(0, 0) = square(kAwakeDeviation * scale_w_);
}

Term PowerModel::prior(double pace) const {
  return {.slot_w = kSlotMean * scale_w_,
          .pace_w = kPaceMean * scale_w_,
          .pace = pace,
          .slot_variance = square(kSlotDeviation * scale_w_),
          .pace_variance = square(kPaceDeviation * scale_w_)};
}

Term PowerModel::term_of(std::size_t member) const {
  const std::size_t i = index_of(member);
  return {state_[i], state_[i + 1],     members_[member].pace,
          cov(i, i), cov(i + 1, i + 1), cov(i, i + 1)};
}

void PowerModel::place(std::size_t member, const Term& term) {
  const std::size_t i = index_of(member);
  for (std::size_t other = 0; other < kWidth; ++other) {
    cov(i, other) = cov(other, i) = cov(i + 1, other) = cov(other, i + 1) = 0;
  }
  state_[i] = term.slot_w;
  state_[i + 1] = term.pace_w;
  cov(i, i) = term.slot_variance;
  cov(i + 1, i + 1) = term.pace_variance;
  cov(i, i + 1) = cov(i + 1, i) = term.covariance;
  members_[member].pace = members_[member].latest_pace = term.pace;
}

void PowerModel::retire(std::size_t member) {
  if (dormant_.size() + kJointWorks >= kMostWorks) {
    dormant_.erase(
        std::ranges::min_element(dormant_, {}, [](const auto& one) { return one.second.seen; }));
  }
  dormant_[members_[member].work] = {term_of(member), members_[member].seen};
}

// Empty if this row has taken every place.
std::optional<std::size_t> PowerModel::admit(const Load& load) {
  const double pace = load.groups_per_s / load.slots;
  auto found = std::ranges::find(members_, load.work, &Member::work);
  const bool is_new = found == members_.end();
  if (is_new && members_.size() < kJointWorks) {
    found = members_.emplace(found);
  } else if (is_new) {
    found = std::ranges::min_element(members_, {}, &Member::seen);
    if (found->seen == rows_) return std::nullopt;
    retire(found - members_.begin());
  }
  const auto member = static_cast<std::size_t>(found - members_.begin());
  if (is_new) {
    const auto dormant = dormant_.extract(load.work);
    found->work = load.work;
    place(member, dormant ? dormant.mapped().term : prior(pace));
  }
  if (found->pace == 0) found->pace = pace;
  if (pace > kColdPace * found->pace) place(member, prior(pace));
  if (pace > 0) found->latest_pace = pace;
  found->seen = rows_;
  return member;
}

// Terms that no step tells apart would otherwise grow ever more doubtful.
void PowerModel::drift(std::size_t index, double share, double most_variance) {
  const double size = std::abs(state_[index]) + kSlotMean * scale_w_;
  double& variance = cov(index, index);
  variance = std::max(variance, std::min(variance + square(share * size), most_variance));
}

// By how much the terms miss the row, and the variance that such a miss should have.
std::pair<double, double> PowerModel::forecast(std::span<const double> inputs, const PowerRow& row,
                                               std::vector<double>& gain) const {
  gain.assign(inputs.size(), 0);
  double expected = 0;
  double doubt = 0;
  for (std::size_t j = 0; j < inputs.size(); ++j) {
    if (inputs[j] == 0) continue;
    expected += inputs[j] * state_[j];
    for (std::size_t i = 0; i < inputs.size(); ++i) gain[i] += cov(j, i) * inputs[j];
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) doubt += inputs[i] * gain[i];
  const double above = row.watts - row.idle_w;
  return {above - expected,
          std::max(doubt, 0.0) + square(kSensorNoise * row.watts) + square(kShapeNoise * above)};
}

// Makes those terms doubtful enough to take up a wild miss: programs' at once, since they do have
// phases, and kernels' if it lasts.
void PowerModel::suspect_change(std::span<const double> inputs, const PowerRow& row, double miss) {
  std::vector<std::size_t> suspects;
  double weight = 0;
  for (const Load& load : row.loads) {
    if (load.work == kOtherPrograms || (load.is_kernel && std::abs(wild_streak_) < kLastingSteps))
      continue;
    const std::size_t member =
        std::ranges::find(members_, load.work, &Member::work) - members_.begin();
    weight += square(inputs[suspects.emplace_back(index_of(member) + 1)]);
  }
  // Work that held a slot for only a moment cannot have drawn all that.
  for (const std::size_t i : suspects) cov(i, i) += square(miss) / std::max(weight, kTellingWeight);
}

void PowerModel::update(std::span<const double> inputs, const PowerRow& row) {
  std::vector<double> gain;
  auto [miss, usual] = forecast(inputs, row, gain);
  if (row.awake > 0) {
    const double recent = error_percent_.value_or(0);
    error_percent_ = recent + (100 * std::abs(miss) / row.watts - recent) /
                                  static_cast<double>(std::min(++scored_, kScoredRows));
  }
  const int side = square(miss) <= square(kWildest) * usual ? 0 : miss > 0 ? 1 : -1;
  wild_streak_ = side * wild_streak_ > 0
                     ? std::clamp(wild_streak_ + side, -kLastingSteps, kLastingSteps)
                     : side;
  if (side != 0) {
    suspect_change(inputs, row, miss);
    usual = forecast(inputs, row, gain).second;
  }
  const double variance = std::max(usual, std::abs(miss) * std::sqrt(usual) / kWildest);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    state_[i] += gain[i] * miss / variance;
    for (std::size_t j = 0; j < inputs.size(); ++j) cov(i, j) -= gain[i] * gain[j] / variance;
  }
}

std::vector<double> PowerModel::learn(const PowerRow& row) {
  gauge_scale(row);
  ++rows_;
  // Those that have a place keep it, whoever comes before them in the row.
  for (Member& member : members_) {
    if (std::ranges::count(row.loads, member.work, &Load::work) > 0) member.seen = rows_;
  }
  const Term unknown = prior(0);
  std::vector<double> inputs(kWidth);
  std::vector<std::optional<std::size_t>> places;
  double slots = 0;
  for (const Load& load : row.loads) {
    slots += load.slots;
    const auto member = places.emplace_back(admit(load));
    if (!member) continue;
    const std::size_t i = index_of(*member);
    inputs[i] = load.slots;
    inputs[i + 1] = paced_slots(*member, load);
    const double share = load.is_kernel                ? kKernelDrift
                         : load.work == kOtherPrograms ? kOthersDrift
                                                       : kProgramDrift;
    drift(i, share, unknown.slot_variance);
    drift(i + 1, share, unknown.pace_variance);
  }
  inputs[0] = row.awake;
  drift(0, kKernelDrift, square(kAwakeDeviation * scale_w_));
  inputs.resize(index_of(members_.size()));
  // A sensor that says 0 is not measuring.
  if (row.watts > 0 && std::count(places.begin(), places.end(), std::nullopt) == 0)
    update(inputs, row);

  std::vector<double> watts;
  for (std::size_t k = 0; k < places.size(); ++k) {
    double own = row.loads[k].slots * unknown.watts();
    if (places[k]) {
      const std::size_t i = index_of(*places[k]);
      own = inputs[i] * state_[i] + inputs[i + 1] * state_[i + 1];
    }
    watts.push_back(std::max(own + row.awake * state_[0] * row.loads[k].slots / slots, 0.0));
  }
  return watts;
}

}  // namespace ct::energy
