#include "sched/mix_pool.hpp"

#include <algorithm>
#include <cmath>

namespace ct {
namespace {

constexpr std::size_t kSpareMixes = 8;

// A timetable prices work that rides along for free at 0, but finishing it early still has a use:
// a small one for the makespan, and a large one for its own jobs' responses.
constexpr double kLeastPrice = 0.015;
constexpr double kLeastPriceForResponse = 0.7;

constexpr double kNegligibleChange = 0.02;  // of a demand

}  // namespace

bool MixPool::adopt(const MixProblem& problem, MixBook& book) {
  problem_ = &problem;
  const std::vector<Kind>& kinds = problem.kinds;
  const auto alike = [&](const Kind& left, const Kind& right) {
    return left.work == right.work && left.known == right.known &&
           std::min(left.ceiling, slots_) == std::min(right.ceiling, slots_);
  };
  if (slots_ == problem.slots && bystanders_ == problem.bystanders &&
      std::ranges::equal(kinds, kinds_, alike)) {
    return false;
  }

  std::swap(columns_, former_);
  columns_.clear();
  std::array<std::size_t, kMaxKinds> was{};
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    Shares alone{};
    alone[k] = static_cast<std::uint16_t>(std::min(kinds[k].ceiling, problem.slots));
    columns_.push_back({book.look_up(alone)});
    was[k] = static_cast<std::size_t>(std::ranges::find(kinds_, kinds[k].work, &Kind::work) -
                                      kinds_.begin());
  }
  if (problem.power_cap_w) add_single_slots(book);
  for (std::size_t i = kinds_.size(); i < former_.size(); ++i) {
    const Column& old = former_[i];
    Shares shares{};
    for (std::size_t k = 0; k < kinds.size(); ++k) {
      if (was[k] == kinds_.size()) continue;
      shares[k] = std::min<std::uint16_t>(old.mix.shares[was[k]], kinds[k].ceiling);
    }
    while (total(shares) > problem.slots) --*std::ranges::max_element(shares);
    // What is left of a good mix is a good place to search from.
    if (total(shares) == old.mix.used || old.in_use) add(book.look_up(shares));
  }
  kinds_ = kinds;
  bystanders_ = problem.bystanders;
  slots_ = problem.slots;
  return true;
}

// Under a cap, the mixes that draw least may be the only ones allowed.
void MixPool::add_single_slots(MixBook& book) {
  for (std::size_t k = 0; k < problem_->kinds.size(); ++k) {
    Shares one{};
    one[k] = 1;
    add(book.look_up(one));
  }
}

void MixPool::refresh(MixBook& book) {
  for (Column& column : columns_) {
    const std::uint64_t version = column.mix.model_version;
    if (column.in_use ? version != problem_->model_version
                      : !MixBook::is_recent(version, problem_->model_version)) {
      column.mix = book.look_up_anew(column.mix.shares);
    }
  }
  if (problem_->power_cap_w) add_single_slots(book);
}

bool MixPool::add(const Candidate& mix) {
  if (mix.used == 0) return false;
  for (Column& column : columns_) {
    if (column.mix.key != mix.key) continue;
    if (mix.model_version > column.mix.model_version) column.mix = mix;
    return false;
  }
  columns_.push_back({mix});
  return true;
}

void MixPool::solve() {
  const std::size_t kinds = problem_->kinds.size();
  double watts = 0;
  for (std::size_t k = 0; k < kinds; ++k) watts = std::max<double>(watts, columns_[k].mix.watts);
  prices_.terms = prices_of_all_.terms = Terms(*problem_, watts);
  prices_.demands.clear();
  prices_of_all_.demands.clear();
  prices_.of_headroom = 0;
  for (Column& column : columns_) column.in_use = false;
  for (const Milestone& milestone : problem_->milestones) {
    solve(milestone, &milestone == &problem_->milestones.back());
  }

  double most = -HUGE_VAL;
  for (const Column& column : columns_) {
    if (const double value = prices_.value(column.mix); value > most) {
      most = value;
      most_valuable_ = column.mix;
    }
  }
  const std::span<const Demand> all = problem_->demands_of(problem_->milestones.back());
  solved_for_.assign(all.begin(), problem_->for_response ? all.begin() : all.end());
}

bool MixPool::solution_stands() const {
  const auto alike = [](const Demand& now, const Demand& then) {
    return now.kind == then.kind && now.cap == then.cap &&
           std::abs(now.groups - then.groups) < kNegligibleChange * then.groups;
  };
  return !problem_->for_response &&
         std::ranges::equal(problem_->demands_of(problem_->milestones.back()), solved_for_, alike);
}

// Rows are in slots' worth of undisturbed work, over the problem's slots, to keep them near 1.
void MixPool::solve(const Milestone& milestone, bool is_last) {
  const std::span<const Demand> demands = problem_->demands_of(milestone);
  const Terms& terms = prices_.terms;
  const auto scale = [&](const Demand& demand) {
    return problem_->kinds[demand.kind].group_ms / problem_->slots;
  };
  const bool capped = problem_->power_cap_w.has_value();
  work_.clear();
  for (const Demand& demand : demands) work_.push_back(demand.groups * scale(demand));
  if (capped) work_.push_back(0);

  rates_.clear();
  relevant_.clear();
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Candidate& mix = columns_[i].mix;
    const auto serves = [&](const Demand& demand) { return mix.shares[demand.kind] > 0; };
    if (std::ranges::none_of(demands, serves)) continue;
    relevant_.push_back(i);
    const double per_cost = 1 / terms.cost(mix);
    for (const Demand& demand : demands) {
      const std::uint32_t slots = std::min<std::uint32_t>(mix.shares[demand.kind], demand.cap);
      rates_.push_back(slots == 0 ? 0 : per_cost * scale(demand) * slots * mix.pace[demand.kind]);
    }
    if (capped) rates_.push_back(per_cost * terms.headroom(mix.watts));
  }
  const Candidate rest{.watts = static_cast<float>(problem_->idle_watts())};
  if (capped) {
    rates_.resize(rates_.size() + demands.size());
    rates_.push_back(terms.headroom(rest.watts) / terms.cost(rest));
  }
  timetable_.solve(work_, rates_);

  for (std::size_t row = 0; row < demands.size(); ++row) {
    const Demand& demand = demands[row];
    const double price = timetable_.price(row) * scale(demand);
    const double least =
        (problem_->for_response ? kLeastPriceForResponse : kLeastPrice) * scale(demand);
    prices_.demands.push_back({demand.kind, demand.cap, milestone.weight * (price + least)});
    if (is_last) prices_of_all_.demands.push_back({demand.kind, demand.cap, price});
  }
  prices_of_all_.of_headroom = capped ? timetable_.price(demands.size()) : 0;
  prices_.of_headroom += milestone.weight * prices_of_all_.of_headroom;
  makespan_ms_ = capped ? timetable_.time(relevant_.size()) / terms.cost(rest) : 0;
  longest_planned_ms_ = 1e-9;
  for (std::size_t i = 0; i < relevant_.size(); ++i) {
    Column& column = columns_[relevant_[i]];
    column.time_ms = timetable_.time(i) / terms.cost(column.mix);
    column.in_use |= column.time_ms > 0;
    makespan_ms_ += column.time_ms;
    longest_planned_ms_ = std::max(longest_planned_ms_, column.time_ms);
  }
}

double MixPool::planned_ms(const Candidate& mix) const {
  const auto same = [&](const Column& column) { return column.mix.key == mix.key; };
  const auto found = std::ranges::find_if(columns_, same);
  return found == columns_.end() ? 0 : found->time_ms;
}

void MixPool::prune() {
  const std::size_t kinds = problem_->kinds.size();
  const std::size_t room =
      kinds + problem_->demands.size() + std::min(kinds, kSpareMixes) + kSpareMixes;
  while (columns_.size() > room) {
    const auto merit = [&](const Column& column) {
      return std::pair(column.in_use, prices_of_all_.value(column.mix));
    };
    const auto first = columns_.begin() + static_cast<std::ptrdiff_t>(kinds);
    *std::ranges::min_element(first, columns_.end(), {}, merit) = columns_.back();
    columns_.pop_back();
  }
}

}  // namespace ct
