#include "learn/automatic/history.hpp"

#include <algorithm>
#include <cmath>

namespace ct {
namespace {

constexpr std::size_t kMaxCells = 192;
constexpr float kMaxEvidence = 16;
constexpr double kHalfLife = 1000;  // observations
constexpr double kFullLengthMs = 2;
constexpr double kNoiseRate = 0.05;
constexpr double kLeastNoise = 0.01;

// A settled mix whose median moves by more than both of these shows that the work has changed.
constexpr double kChangeLog = 0.25;
constexpr double kChangeSigmas = 3;

// Of an even number, the lower: timings go wild upwards.
float median_of_recent(const Cell& cell) {
  auto sorted = cell.recent;
  const std::size_t count = std::min<std::uint64_t>(cell.samples, sorted.size());
  std::fill(sorted.begin() + count, sorted.end(), HUGE_VALF);
  std::ranges::sort(sorted);
  return sorted[(count - 1) / 2];
}

}  // namespace

void History::add(const Observation& observation, const FeatureMap& map) {
  ++observations_;
  Cell& cell = cell_for(observation, map);
  const auto log_ms = static_cast<float>(std::log(observation.group_ms));
  if (cell.samples > 0) {
    const double deviation = std::min<double>(std::abs(log_ms - cell.log_ms), 3 * noise_);
    // The mean absolute deviation of a normal variable is 0.8 of its standard deviation.
    noise_ = std::max(kLeastNoise, noise_ + kNoiseRate * (deviation / 0.8 - noise_));
  }
  const double length = observation.busy_ms > 0 ? observation.busy_ms / kFullLengthMs : 1;
  const auto weight = static_cast<float>(std::clamp(length, 0.25, 1.0));
  cell.evidence =
      std::min(kMaxEvidence, cell.evidence * static_cast<float>(freshness(cell)) + weight);
  cell.last_seen = observations_;
  cell.recent[cell.samples++ % cell.recent.size()] = log_ms;

  const float change = median_of_recent(cell) - cell.log_ms;
  if (cell.samples <= cell.recent.size()) {
    cell.log_ms += change;
  } else if (std::abs(change) > std::max(kChangeLog, kChangeSigmas * noise_)) {
    const auto recent = cell.recent;
    shift(change);
    cell.recent = recent;
  } else {
    cell.log_ms += change * weight / std::max(cell.evidence / 2, 1.0F);
  }
}

double History::freshness(const Cell& cell) const {
  return kHalfLife / (kHalfLife + static_cast<double>(observations_ - cell.last_seen));
}

// The best guess is that the other mixes changed alike, but it is only a guess.
void History::shift(float log_change) {
  for (Cell& cell : cells_) {
    cell.log_ms += log_change;
    for (float& log_ms : cell.recent) log_ms += log_change;
    cell.evidence = std::max(cell.evidence / 4, 0.05F);
  }
}

Cell& History::cell_for(const Observation& observation, const FeatureMap& map) {
  Surroundings surroundings{.own = 1};
  std::size_t named = 0;
  for (const MixEntry& entry : observation.mix) {
    if (entry.slots == 0) continue;
    if (entry.work == observation.work) {
      surroundings.own = map.clamp(entry.slots);
      continue;
    }
    surroundings.others = map.clamp(std::uint64_t{surroundings.others} + entry.slots);
    if (named++ < kMaxNeighbours) {
      surroundings.neighbours[column_for(entry.work)] = map.clamp(entry.slots);
    }
  }

  const std::uint64_t hash = hash_of(observation.mix);
  auto cell = std::ranges::find(cells_, hash, &Cell::hash);
  if (cell == cells_.end()) {
    cell = cells_.size() < kMaxCells ? cells_.emplace(cell)
                                     : std::ranges::min_element(cells_, {}, &Cell::last_seen);
    *cell = {.hash = hash};
  }
  cell->surroundings = surroundings;
  return *cell;
}

// When all columns are taken, the neighbour met longest ago becomes one of the nameless others.
std::size_t History::column_for(WorkKey neighbour) {
  auto column =
      static_cast<std::size_t>(std::ranges::find(neighbours_, neighbour) - neighbours_.begin());
  if (column == kMaxNeighbours) {
    column = static_cast<std::size_t>(std::ranges::min_element(neighbour_last_seen_) -
                                      neighbour_last_seen_.begin());
    neighbours_[column] = neighbour;
    for (Cell& cell : cells_) cell.surroundings.neighbours[column] = 0;
  } else if (column == neighbours_.size()) {
    neighbours_.push_back(neighbour);
  }
  neighbour_last_seen_[column] = observations_;
  return column;
}

}  // namespace ct
