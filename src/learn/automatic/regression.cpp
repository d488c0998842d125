#include "learn/automatic/regression.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ct {
namespace {

using Matrix = std::array<Weights, kFeatures>;

constexpr int kPasses = 3;
constexpr double kPriorMisfitVariance = 0.12 * 0.12;
constexpr double kPriorMisfitCells = 4;
constexpr double kTailDegrees = 4;  // of the Student's t that residuals are taken to follow

// No prediction is further than this below the fastest mix seen, or above the slowest.
constexpr double kMostLogBelow = 1.5;
constexpr double kMostLogAbove = 3;

// Twenty times: further from a work's typical time than contention is likely to take it.
constexpr double kWildLog = 3;

// How far the time of a mix may have wandered when it has not been seen for very long.
constexpr double kStaleSigma = 0.5;

struct Point {
  Features features;
  double log_ms = 0;
  double noise_variance = 0;
  double freshness = 1;
  double trust = 1;  // falls as it disagrees with the others
  bool confirmed = false;
};

// In place, by Gauss-Jordan elimination. The prior makes the matrix positive definite, so it needs
// no pivoting.
void invert(Matrix& matrix, std::size_t size) {
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    Weights& source = matrix[pivot];
    const double inverse = 1 / source[pivot];
    source[pivot] = 1;
    for (std::size_t i = 0; i < size; ++i) source[i] *= inverse;
    for (std::size_t row = 0; row < size; ++row) {
      if (row == pivot) continue;
      const double factor = matrix[row][pivot];
      matrix[row][pivot] = 0;
      for (std::size_t i = 0; i < size; ++i) matrix[row][i] -= factor * source[i];
    }
  }
}

void solve(std::span<const Point> points, const Weights& prior, Fit& fit) {
  const std::size_t size = kCommonFeatures + fit.neighbour_count;
  Matrix precision{};
  Weights moment{};
  for (std::size_t i = 0; i < size; ++i) {
    precision[i][i] = 1 / prior_variance(i);
    moment[i] = prior[i] / prior_variance(i);
  }
  for (const Point& point : points) {
    const double weight =
        point.trust * point.freshness / (fit.misfit_variance + point.noise_variance);
    const Features& x = point.features;
    for (std::size_t i = 0; i < x.count; ++i) {
      const double scaled = weight * x.value[i];
      moment[x.index[i]] += scaled * point.log_ms;
      for (std::size_t j = 0; j <= i; ++j) precision[x.index[i]][x.index[j]] += scaled * x.value[j];
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j) precision[j][i] = precision[i][j];
  }
  invert(precision, size);
  for (std::size_t i = 0; i < size; ++i) {
    fit.weights[i] = 0;
    for (std::size_t j = 0; j < size; ++j) {
      fit.weights[i] += precision[i][j] * moment[j];
      fit.covariance[i][j] = static_cast<float>(precision[i][j]);
    }
  }
}

void reweigh(std::span<Point> points, Fit& fit) {
  double squares = kPriorMisfitCells * kPriorMisfitVariance;
  double count = kPriorMisfitCells;
  for (Point& point : points) {
    const double residual = point.log_ms - fit.log_ms(point.features);
    const double score = residual * residual / (fit.misfit_variance + point.noise_variance);
    point.trust = std::min(1.0, (kTailDegrees + 1) / (kTailDegrees + score));
    squares += point.trust * residual * residual;
    count += 1;
  }
  fit.misfit_variance = squares / count;
}

// Before any fit: a time far above the typical one is more likely a first run than a slow mix.
void distrust_wild_points(std::span<Point> points, double typical_log_ms) {
  for (Point& point : points) {
    const double excess = std::abs(point.log_ms - typical_log_ms) - kWildLog;
    if (!point.confirmed && excess > 0) point.trust = 1 / (1 + 200 * excess * excess);
  }
}

// For a mix that was measured, the measurement and the linear model, each by its precision.
Fit::Measured blend(const Point& point, std::uint64_t hash, const Fit& fit) {
  const double linear = fit.log_ms(point.features);
  const double trust = point.confirmed ? 1 : point.trust * point.trust;
  const double gain = fit.misfit_variance / (fit.misfit_variance + point.noise_variance / trust);
  const double wander = kStaleSigma * (1 - point.freshness) * (1 - point.freshness);
  return {hash, static_cast<float>(linear + gain * (point.log_ms - linear)),
          static_cast<float>((1 - gain) * fit.misfit_variance + wander * wander)};
}

}  // namespace

Fit regress(const History& history, const FeatureMap& map, Weights prior) {
  const std::span<const Cell> cells = history.cells();
  std::vector<Point> points;
  std::vector<double> times;
  points.reserve(cells.size());
  times.reserve(cells.size());
  for (const Cell& cell : cells) {
    const double freshness = history.freshness(cell);
    points.push_back({.features = map.features(cell.surroundings),
                      .log_ms = cell.log_ms,
                      .noise_variance = history.noise_variance() / (cell.evidence * freshness),
                      .freshness = freshness,
                      .confirmed = cell.samples >= 3});
    times.push_back(cell.log_ms);
  }
  const auto median = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, median);
  prior[kBase] = *median;
  distrust_wild_points(points, *median);

  Fit fit;
  fit.neighbour_count = history.neighbours().size();
  std::ranges::copy(history.neighbours(), fit.neighbours.begin());
  fit.misfit_variance = kPriorMisfitVariance;
  fit.least_log_ms = std::ranges::min(times) - kMostLogBelow;
  fit.most_log_ms = std::ranges::max(times) + kMostLogAbove;
  for (int pass = 0; pass < kPasses; ++pass) {
    solve(points, prior, fit);
    reweigh(points, fit);
  }

  fit.measured.resize(std::bit_ceil(2 * cells.size()));
  for (std::size_t i = 0; i < cells.size(); ++i) fit.insert(blend(points[i], cells[i].hash, fit));
  return fit;
}

}  // namespace ct
