#include "sensors/phase_lock.hpp"

#include <algorithm>
#include <cmath>

namespace ct::sensors {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kWantedStep = 100ms;
constexpr Nanos kShortestStep = 85ms;  // while there is no grid
constexpr Nanos kUsualRead = 4ms;      // a longer one may have been held up before it saw anything

constexpr Nanos kSearchGap = 3ms;
constexpr Nanos kLongestSearch = 3s;
constexpr Nanos kLongestRest = 120s;
constexpr Nanos kWidestEdge = 16ms;
constexpr Nanos kShortestBaseline = 350ms;
constexpr Nanos kShortestPeriod = 12ms;
constexpr std::size_t kFewestEdges = 4;
constexpr int kChangesOfContinuousCounter = 8;

constexpr Nanos kGuard = 2ms;  // between a change and the read that collects it
constexpr Nanos kProbeTolerance = 700us;
constexpr Nanos kLeastGain = 200us;
constexpr Nanos kMostGain = 3ms;
constexpr int kStepsBetweenProbes = 3;
constexpr int kRunOfLostLock = 9;
constexpr std::int64_t kStepsRemembered = 100;

std::int64_t nearest_multiple(Nanos span, Nanos unit) {
  return std::llround(to_seconds(span) / to_seconds(unit));
}

}  // namespace

std::optional<Nanos> PhaseLock::period() const {
  return mode_ == Mode::locked ? std::optional(period_) : std::nullopt;
}

std::optional<Nanos> PhaseLock::observe(Nanos began, Nanos ended, bool changed) {
  const Read read{began, std::max(began, ended - kUsualRead), changed && last_};
  const std::optional<Nanos> end = mode_ == Mode::locked      ? follow(read)
                                   : mode_ == Mode::searching ? search(read)
                                                              : run_free(read);
  last_ = read;
  if (!end || (last_end_ && *end <= *last_end_)) return std::nullopt;
  return last_end_ = end;
}

std::optional<Nanos> PhaseLock::run_free(const Read& read) {
  next_read_ = read.earliest + kWantedStep;
  if (read.earliest >= search_at_) begin_search(read.earliest);
  if (!read.changed || (last_end_ && read.earliest - *last_end_ < kShortestStep)) return {};
  return read.earliest;
}

void PhaseLock::begin_search(Nanos now) {
  mode_ = Mode::searching;
  search_at_ = now;
  edges_.clear();
  quick_changes_ = 0;
  next_read_ = now + kSearchGap;
}

void PhaseLock::give_up_search(Nanos now) {
  mode_ = Mode::free;
  search_at_ = now + rest_;
  rest_ = std::min(2 * rest_, kLongestRest);
  next_read_ = std::max(now, last_end_.value_or(now) + kWantedStep);
}

std::optional<Nanos> PhaseLock::search(const Read& read) {
  next_read_ = read.earliest + kSearchGap;
  const Nanos width = read.latest - last_->earliest;
  const Nanos middle = read.latest - std::min(width, kWantedStep) / 2;
  quick_changes_ = read.changed && width <= kShortestPeriod ? quick_changes_ + 1 : 0;
  if (read.changed && !last_->changed && width <= kWidestEdge) {
    edges_.push_back({middle, width / 2});
    if (fit_grid()) plan_step();
  }
  if (mode_ == Mode::searching && (quick_changes_ >= kChangesOfContinuousCounter ||
                                   read.earliest - search_at_ > kLongestSearch)) {
    give_up_search(read.earliest);
  }
  if (!read.changed || (last_end_ && middle - *last_end_ < kShortestStep)) return std::nullopt;
  return middle;
}

bool PhaseLock::fit_grid() {
  const Nanos baseline = edges_.back().at - edges_.front().at;
  if (edges_.size() < kFewestEdges || baseline < kShortestBaseline) return false;
  std::vector<Nanos> gaps;
  for (std::size_t i = 1; i < edges_.size(); ++i) gaps.push_back(edges_[i].at - edges_[i - 1].at);
  std::sort(gaps.begin(), gaps.end());
  // Some changes were not seen sharply, so a gap may be several periods.
  const Nanos typical = gaps[(gaps.size() - 1) / 2];
  if (typical < kShortestPeriod) return false;
  std::int64_t periods = 0;
  for (const Nanos gap : gaps) periods += nearest_multiple(gap, typical);
  const Nanos fitted = baseline / periods;
  const Nanos doubt = std::max(edges_.front().doubt, edges_.back().doubt);
  const bool fits = std::ranges::all_of(edges_, [&](const Edge& edge) {
    const Nanos offset = edge.at - edges_.front().at;
    const Nanos miss = std::chrono::abs(offset - nearest_multiple(offset, fitted) * fitted);
    return miss <= std::min(edge.doubt + doubt + 1ms, fitted / 4);
  });
  if (!fits) {
    edges_.erase(edges_.begin());
    return false;
  }
  mode_ = Mode::locked;
  period_ = fitted;
  periods_seen_ = periods;
  stride_ = std::max<std::int64_t>(1, nearest_multiple(kWantedStep, period_));
  expected_ = edges_.back().at + stride_ * period_;
  gain_ = 1ms;
  run_ = 0;
  return true;
}

void PhaseLock::plan_step() {
  // The change fell within a slow probe, so the grid is as near as such reads can tell.
  if (std::exchange(probe_was_on_time_, false) && !nudged_) {
    gain_ = std::max(gain_ / 2, kLeastGain);
    run_ = 0;
    steps_unprobed_ = 0;
  }
  nudged_ = false;
  if (gain_ <= 2 * kLeastGain && std::abs(run_) < 2 && ++steps_unprobed_ <= kStepsBetweenProbes) {
    turn_ = Turn::collect;
    next_read_ = expected_ + kGuard;
  } else if (stride_ > 1) {
    // It has changed since the last step in any case, so the probe needs a value to compare with.
    turn_ = Turn::reference;
    next_read_ = expected_ - period_ / 2;
  } else {
    turn_ = Turn::probe;
    next_read_ = expected_ - lead_;
  }
}

std::optional<Nanos> PhaseLock::follow(const Read& read) {
  if (turn_ == Turn::reference) {
    turn_ = read.latest < expected_ - kGuard ? Turn::probe : Turn::collect;
    next_read_ = turn_ == Turn::probe ? expected_ - lead_ : expected_ + kGuard;
    return std::nullopt;
  }
  if (turn_ == Turn::repeat) return collect(read);
  if (std::exchange(turn_, Turn::collect) == Turn::probe) judge_probe(read);
  const bool is_overdue = !read.changed && read.earliest > expected_ + kProbeTolerance;
  if (is_overdue && !nudged_) nudge(1);
  const Nanos late = read.earliest - expected_;
  if (std::abs(run_) >= kRunOfLostLock || (is_overdue && late > period_ / 2)) {
    begin_search(read.earliest);
    return std::nullopt;
  }
  if (read.changed) return collect(read);
  next_read_ = read.earliest + std::max(kGuard, late / 2);
  return std::nullopt;
}

std::optional<Nanos> PhaseLock::collect(const Read& read) {
  const auto periods_missed = [&](Nanos at) {
    return std::max<std::int64_t>(0, (at - expected_) / period_);
  };
  const std::int64_t missed = periods_missed(read.latest + kGuard);
  if (missed != periods_missed(read.earliest - kGuard)) {
    // Held up until about a later change, it may or may not have seen that one.
    expected_ += missed * period_;
    turn_ = Turn::repeat;
    next_read_ = expected_ + 2 * kGuard;
    return std::nullopt;
  }
  const Nanos end = expected_ + missed * period_;
  expected_ = end + stride_ * period_;
  periods_seen_ = std::min(periods_seen_ + missed + stride_, kStepsRemembered * stride_);
  if (periods_seen_ == kStepsRemembered * stride_) rest_ = 2s;
  plan_step();
  return end;
}

void PhaseLock::judge_probe(const Read& read) {
  const Nanos late = read.latest - expected_;
  lead_ = std::clamp<Nanos>(lead_ + std::clamp<Nanos>(late, -1ms, 1ms) / 2, 0ms, period_ / 4);
  probe_was_on_time_ = std::chrono::abs(late) <= kProbeTolerance;
  // A probe that missed its instant may say nothing, and is then made again in the next step.
  if (read.changed && late <= kProbeTolerance) nudge(-1);
  if (!read.changed && read.earliest >= expected_ - kProbeTolerance) nudge(1);
}

// Like a bisection while the direction alternates, and in growing strides while it does not.
void PhaseLock::nudge(int direction) {
  run_ = run_ * direction > 0 ? run_ + direction : direction;
  if (std::abs(run_) == 1) gain_ = std::max(gain_ / 2, kLeastGain);
  if (std::abs(run_) > 2) gain_ = std::min(gain_ * 2, kMostGain);
  expected_ += direction * gain_;
  period_ += direction * gain_ / periods_seen_;
  steps_unprobed_ = 0;
  nudged_ = true;
}

}  // namespace ct::sensors
