// A platform that behaves as an observation file says.
#include <algorithm>
#include <numeric>

#include "core/platform.hpp"
#include "truth/fit.hpp"
#include "truth/sources.hpp"
#include "truth/table.hpp"

namespace ct::truth {
namespace {

// Up to this many times, every fold is tried; beyond it one has enough to tell the error.
constexpr std::size_t kSharesForAllFolds = 1000;

// As a share of the lowest reading, so that noise cannot extrapolate to nothing.
constexpr double kLeastIdle = 0.25;

constexpr double kMostPlausibleWatts = 20'000;

// Power bends as a device saturates, so the quietest kernel's line is the best guide to idle.
double extrapolate_idle(const Table& table, const Fit& fit) {
  struct Alone {
    std::uint32_t slots;
    double watts;
  };
  std::vector<std::vector<Alone>> curves(table.kernels.size());
  double lowest = std::ranges::max(table.watts);
  for (std::uint32_t id = 0; id < table.mixes.size(); ++id) {
    if (table.watts[id] == 0) continue;
    lowest = std::min(lowest, table.watts[id]);
    const std::span<const Share> mix = table.mixes[id];
    if (mix.size() == 1) curves[mix[0].kernel].push_back({mix[0].slots, table.watts[id]});
  }
  std::erase_if(curves, [](const auto& curve) { return curve.size() < 2; });
  for (auto& curve : curves) std::ranges::sort(curve, {}, &Alone::slots);
  double idle = fit.watts_of_nothing();
  if (!curves.empty()) {
    const auto& curve = *std::ranges::min_element(curves, {}, [](auto& c) { return c[0].watts; });
    const double slope = (curve[1].watts - curve[0].watts) / (curve[1].slots - curve[0].slots);
    idle = curve[0].watts - slope * curve[0].slots;
  }
  return std::clamp(idle, kLeastIdle * lowest, lowest);
}

class Measured final : public Behaviour {
 public:
  Measured(Table table, std::optional<double> idle_watts)
      : table_(std::move(table)), fit_(table_, learning_order(table_)) {
    if (fit_.knows_power()) idle_watts_ = idle_watts ? *idle_watts : extrapolate_idle(table_, fit_);
  }

  void group_ms(std::span<const Share> mix, std::span<double> times) const override {
    thread_local std::vector<double> turn_ms;
    const std::span<const Share> columns = in_columns(mix);
    if (slots_of(mix) <= table_.fullest) return times_within(columns, times);

    times = times.first(mix.size());
    std::ranges::fill(times, 0);  // holds rates until the end
    const double turns = take_turns(columns, [&](std::span<const Share> turn) {
      turn_ms.resize(turn.size());
      times_within(turn, turn_ms);
      for (std::size_t i = 0, at = 0; i < turn.size(); ++i) {
        while (columns[at].kernel != turn[i].kernel) ++at;
        times[at] += turn[i].slots / turn_ms[i];
      }
    });
    for (std::size_t i = 0; i < mix.size(); ++i) times[i] = mix[i].slots * turns / times[i];
  }

  std::optional<double> watts(std::span<const Share> mix) const override {
    if (mix.empty() || !idle_watts_) return idle_watts_;
    if (slots_of(mix) <= table_.fullest) return watts_within(in_columns(mix));
    double sum = 0;
    const double turns = take_turns(
        in_columns(mix), [&](std::span<const Share> turn) { sum += watts_within(turn); });
    return sum / turns;
  }

  std::uint32_t saturated_at() const override { return table_.fullest; }

 private:
  // The table also counts the kernels that were left out. Valid until this thread's next call.
  std::span<const Share> in_columns(std::span<const Share> mix) const {
    if (table_.timed.size() == table_.kernels.size()) return mix;
    thread_local std::vector<Share> columns;
    columns.clear();
    for (const Share share : mix) columns.push_back({table_.timed[share.kernel], share.slots});
    return columns;
  }

  // Splits a mix that is fuller than any measured into turns of evenly spaced slots, in which
  // every slot runs equally often. So more slots add no throughput that nobody has seen.
  template <typename Visit>
  std::uint32_t take_turns(std::span<const Share> mix, const Visit& visit) const {
    thread_local std::vector<Share> turn;
    const std::uint32_t slots = slots_of(mix);
    const std::uint32_t step = std::gcd(slots, table_.fullest);
    for (std::uint32_t offset = 0; offset < slots; offset += step) {
      turn.clear();
      std::uint32_t passed = 0;
      std::uint32_t picked = 0;
      for (const Share share : mix) {
        passed += share.slots;
        const std::uint32_t picks = (passed * table_.fullest + offset) / slots - picked;
        if (picks > 0) turn.push_back({share.kernel, picks});
        picked += picks;
      }
      visit(turn);
    }
    return slots / step;
  }

  void times_within(std::span<const Share> mix, std::span<double> times) const {
    const std::optional<std::uint32_t> id = table_.mixes.find(mix);
    for (std::size_t i = 0; i < mix.size(); ++i) {
      const double measured = id ? table_.group_ms[table_.mixes.first_share(*id) + i] : 0;
      times[i] = measured > 0 ? measured : fit_.group_ms(mix, mix[i]);
    }
  }

  double watts_within(std::span<const Share> mix) const {
    const std::optional<std::uint32_t> id = table_.mixes.find(mix);
    return id && table_.watts[*id] > 0 ? table_.watts[*id] : fit_.watts(mix);
  }

  Table table_;
  Fit fit_;
  std::optional<double> idle_watts_;
};

// Whether the table gives everything about every mix of its kernels on that many slots.
bool is_complete(const Table& table, std::uint32_t slots) {
  double possible = 1;
  for (std::uint32_t i = 1; i <= slots; ++i) {
    possible = possible * static_cast<double>(table.timed.size() + i) / i;
  }
  const bool has_power = std::ranges::max(table.watts) > 0;
  double whole = 1;  // the empty mix
  for (std::uint32_t id = 0; id < table.mixes.size(); ++id) {
    const auto times =
        std::span(table.group_ms).subspan(table.mixes.first_share(id), table.mixes[id].size());
    if (slots_of(table.mixes[id]) <= slots && std::ranges::min(times) > 0 &&
        (table.watts[id] > 0 || !has_power)) {
      ++whole;
    }
  }
  return whole + 0.5 > possible;
}

std::string describe_basis(const Table& table, std::uint32_t slots) {
  std::string basis = fmt::format("measured in {} {}", table.mixes.size(),
                                  table.mixes.size() == 1 ? "mix" : "mixes");
  if (is_complete(table, std::min(slots, table.fullest))) {
    return basis + (slots > table.fullest ? "; fuller ones take turns" : ", with no gaps");
  }
  const FitErrors errors =
      cross_validate(table, table.mixes.shares() <= kSharesForAllFolds ? kFolds : 1);
  if (!errors.time) return basis + "; the rest is fitted, to too few rows to tell the error";
  basis += fmt::format("; the rest is fitted, with a cross-validated error of {:.1f}% in time",
                       100 * *errors.time);
  if (errors.power) basis += fmt::format(" and {:.1f}% in power", 100 * *errors.power);
  return basis;
}

}  // namespace

Result<Platform> measured_platform(const formats::ByteSource& observations,
                                   const MeasuredOptions& options) {
  if (options.slots > kMaxSlots) {
    return fail(COTENANT_LIMIT, "a platform has at most {} slots, not {}", kMaxSlots,
                options.slots);
  }
  CT_ASSIGN(Table table, read_table(observations, options.device));
  if (table.fullest > kMaxSlots) {
    return fail(COTENANT_LIMIT, "a mix of the file holds {} slots, and a platform has at most {}",
                table.fullest, kMaxSlots);
  }
  Platform platform{.name = options.name,
                    .slots = options.slots > 0 ? options.slots : table.fullest,
                    .notes = std::move(table.notes)};
  platform.basis = describe_basis(table, platform.slots);
  for (const std::uint32_t kernel : table.timed) platform.kernels.push_back(table.kernels[kernel]);
  if (platform.slots > table.fullest) {
    platform.notes.push_back(fmt::format(
        "the file's fullest mix holds {0} of the {1} slots, so fuller mixes are assumed to take "
        "turns on {0}, and gain no throughput",
        table.fullest, platform.slots));
  }
  const double most = std::ranges::max(table.watts);
  if (most > kMostPlausibleWatts) {
    platform.notes.push_back(
        fmt::format("a mix draws {:.6g} W, which no device does; if the file is in mW, so is every "
                    "figure of power and energy",
                    most));
  }
  if (most > 0 && options.idle_watts > most) {
    platform.notes.push_back(
        fmt::format("idle_watts is above every reading, of which the highest is {:.4g} W", most));
  }
  platform.behaviour = std::make_shared<Measured>(std::move(table), options.idle_watts);
  if (const std::optional<double> idle = platform.behaviour->watts({}); !idle) {
    platform.notes.emplace_back("the file gives no power, so energy is unknown");
  } else if (!options.idle_watts) {
    platform.notes.push_back(fmt::format("idle power is extrapolated, to {:.4g} W", *idle));
  }
  return platform;
}

}  // namespace ct::truth
