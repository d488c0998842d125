#include "sched/timetable.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace ct {
namespace {

constexpr double kTolerance = 1e-9;

// Degenerate programmes can cycle. Every step leaves feasible prices, so stopping early is safe.
constexpr std::size_t kPivotsPerKind = 6;

}  // namespace

void Timetable::solve(std::span<const double> work, std::span<const double> rates) {
  kinds_ = work.size();
  mixes_ = rates.size() / kinds_;
  tableau_.resize((mixes_ + 1) * (kinds_ + 1));
  for (std::size_t mix = 0; mix < mixes_; ++mix) {
    std::ranges::copy(rates.subspan(mix * kinds_, kinds_), &at(mix, 0));
    at(mix, kinds_) = 1;
  }
  for (std::size_t kind = 0; kind < kinds_; ++kind) at(mixes_, kind) = -work[kind];
  at(mixes_, kinds_) = 0;
  column_variable_.resize(kinds_);
  row_variable_.resize(mixes_);
  std::iota(column_variable_.begin(), column_variable_.end(), std::size_t{0});
  std::iota(row_variable_.begin(), row_variable_.end(), kinds_);

  std::size_t pivots_left = kPivotsPerKind * kinds_;
  while (pivots_left > 0 && improve()) --pivots_left;

  makespan_ = at(mixes_, kinds_);
  prices_.assign(kinds_, 0);
  times_.assign(mixes_, 0);
  for (std::size_t row = 0; row < mixes_; ++row) {
    if (row_variable_[row] < kinds_) prices_[row_variable_[row]] = std::max(0.0, at(row, kinds_));
  }
  for (std::size_t column = 0; column < kinds_; ++column) {
    const std::size_t variable = column_variable_[column];
    if (variable >= kinds_) times_[variable - kinds_] = std::max(0.0, at(mixes_, column));
  }
}

bool Timetable::improve() {
  const double* objective = &at(mixes_, 0);
  const auto column =
      static_cast<std::size_t>(std::min_element(objective, objective + kinds_) - objective);
  if (objective[column] > -kTolerance) return false;

  std::size_t tightest = mixes_;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t row = 0; row < mixes_; ++row) {
    if (at(row, column) > kTolerance && at(row, kinds_) < least * at(row, column)) {
      least = at(row, kinds_) / at(row, column);
      tightest = row;
    }
  }
  if (tightest == mixes_) return false;
  pivot(tightest, column);
  return true;
}

void Timetable::pivot(std::size_t row, std::size_t column) {
  const double inverse = 1 / at(row, column);
  double* source = &at(row, 0);
  source[column] = 1;
  for (std::size_t i = 0; i <= kinds_; ++i) source[i] *= inverse;
  for (std::size_t other = 0; other <= mixes_; ++other) {
    double* target = &at(other, 0);
    const double factor = target[column];
    if (other == row || factor == 0) continue;
    target[column] = 0;
    for (std::size_t i = 0; i <= kinds_; ++i) target[i] -= factor * source[i];
  }
  std::swap(row_variable_[row], column_variable_[column]);
}

}  // namespace ct
