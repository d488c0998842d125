// All that a prediction reads, for one quantity of one device. A snapshot is a copy of it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "learn/automatic/calibration.hpp"
#include "learn/automatic/context.hpp"
#include "learn/automatic/key_table.hpp"
#include "learn/automatic/network.hpp"
#include "learn/automatic/noise.hpp"

namespace ct::automatic {

// Counts the rows learned.
using Tick = std::uint64_t;

struct Question {
  WorkKey work{};
  std::span<const MixEntry> mix;
  WorkKey family{};
  double group_size = 0;
};

// Signs, in recent errors, of where the next value will lie. Their weights are learned, so they
// count for nothing on a device whose errors are independent.
enum Hint : std::uint8_t {
  kTowardsCell,  // what the blend left of the gap between the cell and the network
  kFromCell,     // what it took of a young cell's
  kSameCell,     // errors since the work entered this mix
  kDeviceLast,
  kWorkLast,
  kWorkFast,
  kWorkSlow,
  kDeviceFast,
  kDeviceSlow,
  kHints
};
using Hints = std::array<float, kHints>;

// Why the network may be wrong about a mix.
enum Doubt : std::uint8_t {
  kMisfit,    // it has been before
  kNewPair,   // the work has seldom met these neighbours, or so many of them
  kNewcomer,  // it or they have seldom been seen at all
  kDoubts
};
using Doubts = std::array<float, kDoubts>;

// Beyond this many places, neighbours share their statistics.
inline constexpr std::size_t kNeighbourBins = 64;

struct WorkState {
  WorkKey key{};
  Place first_kin = kStranger;  // a list of the works whose family this is
  Place next_kin = kStranger;
  Tick admitted = 0;
  Tick changed = 0;  // when its behaviour last did
  std::uint64_t timings = 0;
  float cells = 0;
  float appearances = 0;  // in the company of a cell's subject

  float level = 0;  // drift since its first timings; cells and network are kept free of it
  std::optional<float> fastest;  // in company
  std::optional<float> log_size;
  float size_slope = 1;
  SmoothTerms departure_weights{};

  // Factors on the device's variances.
  float noise = 1;
  float misfit = 1;
  float slow_accidents = 0;

  std::uint64_t last_cell = 0;
  float same_cell = 0;
  float last = 0;
  float fast = 0;
  float slow = 0;

  std::array<float, kNeighbourBins> exposure{};  // to each neighbour, as a sum of squares
};

// A cell holds what was measured for one work in one mix.
struct CellSummary {
  float centre = 0;  // in the mean of the contexts that it was measured in
  float evidence = 0;
  float trust = 0;  // that it does not rest on accidents alone
  float noise = 1;  // a factor on its work's
  Tick seen = 0;
};

// All on the log scale.
struct Forecast {
  bool timed = false;     // the work itself has been measured
  bool new_size = false;  // it has not, but other sizes of it have
  Scene scene;
  std::uint64_t cell_key = 0;
  std::optional<std::uint32_t> cell;

  float base = 0;
  float general = 0;  // the network's answer
  float blended = 0;  // with the cell's
  float setting = 0;  // levels and size, which add to both
  Hints hints{};
  SmoothTerms departure{};  // of the context from the one that `blended` was measured in
  float centre = 0;

  float noise = 0;          // variance of one measurement
  Doubts doubts{};          // variances
  float general_doubt = 0;  // their sum
  float doubt = 0;          // less what the cell settles
  float sigma = 0;
  float slow_accidents = 0;
  float fast_accidents = 0;

  // Of a measurement about its cell's true centre, and about this forecast.
  Noise own_scatter() const { return {std::sqrt(noise), slow_accidents, fast_accidents}; }
  Noise scatter() const { return {sigma, slow_accidents, fast_accidents}; }
  Spread spread() const { return {centre, sigma, slow_accidents}; }
};

struct SizeFit {
  float base = 0;
  float slope = 1;
};

struct Knowledge {
  static constexpr std::size_t kWeights = kHints + SmoothTerms{}.size();

  Network network;
  KeyTable places;
  std::vector<WorkState> works{WorkState{}};
  KeyTable cell_indices;
  std::vector<CellSummary> cells;
  std::vector<float> cell_contexts;  // a row of terms for each cell
  Tick now = 0;

  float level = 0;                        // drift of the whole device
  std::array<float, kWeights> weights{};  // of the hints, then the departure
  float last = 0;
  float fast = 0;
  float slow = 0;

  float noise = 0.04F * 0.04F;
  Doubts doubts{0.1F * 0.1F, 0.2F * 0.2F, 0.3F * 0.3F};
  float slow_accidents = 0.02F;
  float fast_accidents = 0.005F;
  float new_size_doubt = 0.2F * 0.2F;
  float usual_base = 0;  // for work never measured
  Calibration calibration;

  Forecast forecast(const Question& question, const ContextTerms& context) const;

  const float* context_of(std::size_t cell) const {
    return cell_contexts.data() + cell * network.context_terms;
  }

  Place place_of(WorkKey work) const;
  Place family_place(WorkKey family) const;
  Scene scene_of(Place subject, const Question& question) const;

  // How much a cell last seen at `seen` still says: 0 if a place in it has gone to another work,
  // and little if a work in it has changed since.
  float validity(const Scene& scene, Tick seen) const;

  // Interpolates among the family's measured sizes. Empty if it has none.
  std::optional<SizeFit> fit_size(Place family, float log_size) const;

 private:
  Doubts doubts_about(const Scene& scene, float log_slowdown) const;
  void consult_cell(Forecast& forecast, float contextless) const;
};

}  // namespace ct::automatic
