#include "web/timeline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/text.hpp"
#include "web/json.hpp"

namespace ct::web {
namespace {

constexpr std::size_t kLanesOfAllDevices = 96;
constexpr std::size_t kMostLabels = 256;
constexpr std::size_t kMaxLabelBytes = 80;
constexpr int kMostSeriesOfAKind = 16;

// Bins begin at multiples of their width, so that they keep their contents as time moves on.
class Grid {
 public:
  Grid(Nanos end, Nanos window)
      : width_(window / static_cast<int>(kBins)), end_(end / width_ * width_) {}

  Nanos width() const { return width_; }
  Nanos begin() const { return end_ - width_ * static_cast<int>(kBins); }
  Nanos end() const { return end_; }

  // Gives `visit` each bin that the interval meets, and the part of the bin that it covers.
  template <typename Visit>
  void cover(Nanos from, Nanos to, Visit visit) const {
    to = std::min(to, end_);
    for (from = std::max(from, begin()); from < to;) {
      const auto bin = (from - begin()) / width_;
      const Nanos until = std::min(to, begin() + (bin + 1) * width_);
      visit(static_cast<std::size_t>(bin), to_seconds(until - from) / to_seconds(width_));
      from = until;
    }
  }

 private:
  Nanos width_;
  Nanos end_;
};

// Finds who had most of a bin in constant room: exactly among a few labels, and nearly among more.
struct Cell {
  struct Tally {
    std::uint32_t label = 0;
    float part = 0;
  };

  double busy = 0;
  std::array<Tally, 8> tallies{};

  void add(std::uint32_t label, double part) {
    busy += part;
    auto tally = std::ranges::find(tallies, label, &Tally::label);
    if (tally == tallies.end()) tally = std::ranges::min_element(tallies, {}, &Tally::part);
    *tally = {label, tally->part + static_cast<float>(part)};
  }

  std::uint32_t leader() const { return std::ranges::max(tallies, {}, &Tally::part).label; }
};

struct Lane {
  std::uint32_t first = 0;
  std::uint32_t slots = 0;  // 0 for work that holds none
  std::vector<Cell> cells = std::vector<Cell>(kBins);
};

struct DeviceLanes {
  std::uint32_t slots_per_lane = 1;
  std::vector<Lane> lanes;  // the last is for work that holds no slot
};

std::vector<DeviceLanes> fill_lanes(const trace::Trace& trace, const Grid& grid) {
  std::vector<DeviceLanes> devices;
  for (const trace::Device& device : trace.devices) {
    const auto most =
        std::clamp<std::uint32_t>(kLanesOfAllDevices / trace.devices.size(), 1, kMostLanes);
    auto& [each, lanes] = devices.emplace_back();
    each = std::max(1U, (device.slots + most - 1) / most);
    for (std::uint32_t first = 0; first < device.slots; first += each)
      lanes.push_back({first, std::min(each, device.slots - first)});
    lanes.emplace_back();
  }
  for (const trace::Span& span : trace.spans) {
    if (span.activity == trace::Activity::wait || span.device >= devices.size()) continue;
    const bool has_slot = span.slot < trace.devices[span.device].slots;
    if (!has_slot && span.activity != trace::Activity::run) continue;
    auto& [each, lanes] = devices[span.device];
    Lane& lane = has_slot ? lanes[span.slot / each] : lanes.back();
    grid.cover(span.begin, span.end,
               [&](std::size_t bin, double part) { lane.cells[bin].add(span.label, part); });
  }
  return devices;
}

// Numbers the labels that are shown, in the order of their use.
class ShownLabels {
 public:
  explicit ShownLabels(const trace::Trace& trace) : trace_(trace) {}

  int number_of(const Cell& cell) {
    const std::uint32_t leader = cell.leader();
    if (cell.busy == 0 || leader >= trace_.labels.size()) return -1;
    if (const auto known = numbers_.find(leader); known != numbers_.end()) return known->second;
    if (list_.size() == kMostLabels) return -1;
    const trace::Label& label = trace_.labels[leader];
    list_.push_back({{"tenant", printable(label.tenant, kMaxLabelBytes)},
                     {"name", printable(label.name, kMaxLabelBytes)}});
    return numbers_[leader] = static_cast<int>(list_.size()) - 1;
  }

  const Json& list() const { return list_; }

 private:
  const trace::Trace& trace_;
  std::map<std::uint32_t, int> numbers_;
  Json list_ = Json::array();
};

// Without `labels`, it does not say who ran.
Json describe_lane(const Lane& lane, ShownLabels* labels) {
  Json entry{{"first", lane.slots > 0 ? Json(lane.first) : Json()},
             {"last", lane.slots > 0 ? Json(lane.first + lane.slots - 1) : Json()}};
  for (const Cell& cell : lane.cells) {
    // However little ran, it shows.
    const long percent = std::lround(100 * cell.busy / std::max(1U, lane.slots));
    entry["busy"].push_back(cell.busy > 0 ? std::clamp(percent, 1L, 100L) : 0);
    if (labels != nullptr) entry["labels"].push_back(labels->number_of(cell));
  }
  return entry;
}

Json describe_devices(const trace::Trace& trace, const std::vector<DeviceLanes>& devices,
                      ShownLabels* labels) {
  Json list = Json::array();
  for (std::size_t i = 0; i < devices.size(); ++i) {
    Json lanes = Json::array();
    for (const Lane& lane : devices[i].lanes) {
      if (lane.slots > 0 ||
          std::ranges::any_of(lane.cells, [](const Cell& cell) { return cell.busy > 0; }))
        lanes.push_back(describe_lane(lane, labels));
    }
    list.push_back({{"name", trace.devices[i].name},
                    {"slots", trace.devices[i].slots},
                    {"lanes", std::move(lanes)}});
  }
  return list;
}

// Null for those that the dashboard does not draw.
const char* drawn_name(trace::Quantity quantity) {
  switch (quantity) {
    case trace::Quantity::power:
      return "power";
    case trace::Quantity::temperature:
      return "temperature";
    case trace::Quantity::cpu_load:
      return "cpu_load";
    case trace::Quantity::error:
      return "error";
    default:
      return nullptr;
  }
}

Json means_of(const trace::Series& series, const Grid& grid) {
  std::vector<double> sums(kBins);
  std::vector<double> known(kBins);
  for (std::size_t i = 0; i < series.times.size(); ++i) {
    if (!std::isfinite(series.values[i])) continue;
    const Nanos until = i + 1 < series.times.size() ? series.times[i + 1] : grid.end();
    grid.cover(series.times[i], until, [&](std::size_t bin, double part) {
      sums[bin] += series.values[i] * part;
      known[bin] += part;
    });
  }
  Json means = Json::array();
  for (std::size_t bin = 0; bin < kBins; ++bin)
    means.push_back(known[bin] > 0 ? Json(std::round(100 * sums[bin] / known[bin]) / 100) : Json());
  return means;
}

Json describe_series(const trace::Trace& trace, const Grid& grid) {
  Json list = Json::array();
  std::map<trace::Quantity, int> counts;
  for (const trace::Series& series : trace.series) {
    const char* quantity = drawn_name(series.quantity);
    if (quantity == nullptr || ++counts[series.quantity] > kMostSeriesOfAKind) continue;
    list.push_back(
        {{"quantity", quantity}, {"name", series.name}, {"values", means_of(series, grid)}});
  }
  return list;
}

}  // namespace

Views timeline(const trace::Trace& trace, Nanos window) {
  const Grid grid(trace.end, window);
  const std::vector<DeviceLanes> devices = fill_lanes(trace, grid);
  Json answer{
      {"begin_s", to_seconds(grid.begin() + trace.wall_offset)},
      {"lost_s", to_seconds(std::clamp(trace.spans_lost_until.value_or(grid.begin()) - grid.begin(),
                                       Nanos{}, window))},
      {"bin_s", to_seconds(grid.width())},
      {"bins", kBins},
      {"devices", describe_devices(trace, devices, nullptr)},
      {"series", describe_series(trace, grid)}};
  Views views{.for_anyone = dump(answer)};
  ShownLabels labels(trace);
  answer["devices"] = describe_devices(trace, devices, &labels);
  answer["labels"] = labels.list();
  views.with_token = dump(answer);
  return views;
}

}  // namespace ct::web
