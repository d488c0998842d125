#include "trace/monitor_ip.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/text.hpp"
#include "trace/selection.hpp"

namespace ct::trace {
namespace {

constexpr std::uint32_t kAdcCodes = 4096;
constexpr std::uint32_t kMostMilliwatts = 1'000'000;
constexpr std::uint64_t kCounterPeriod = std::uint64_t{1} << 32U;
constexpr std::uint64_t kMostWraps = 10'000;
// A stamp that falls from below this is rather a power sample than a counter that has wrapped.
constexpr std::uint32_t kLeastBeforeWrap = 1U << 24U;

// The probes and AXI bits from a cycle on.
struct Levels {
  std::uint64_t cycle = 0;
  std::uint32_t probes = 0;
  std::uint32_t axi = 0;
};

std::uint32_t word_at(const MonitorFile& file, std::size_t index) {
  std::uint32_t word = 0;
  std::memcpy(&word, file.bytes.data() + 4 * index, 4);
  return word;
}

template <typename... Args>
tl::unexpected<Error> refuse_file(const MonitorFile& file, fmt::format_string<Args...> format,
                                  Args&&... args) {
  return fail(COTENANT_INVALID, "{} {}", printable(file.name),
              fmt::format(format, std::forward<Args>(args)...));
}

Result<void> check_size(const MonitorFile& file, std::size_t unit_bytes, std::string_view advice) {
  const std::size_t size = file.bytes.size();
  if (size == 0) return refuse_file(file, "is empty; take the capture again");
  if (size > kMaxMonitorFileBytes) {
    return refuse_file(file,
                       "is larger than {}, far more than a monitor holds; is it the right file?",
                       format_bytes(kMaxMonitorFileBytes));
  }
  if (size % unit_bytes == 0) return {};
  return refuse_file(file, "has {} bytes, which is no multiple of {}: it is cut short, or {}", size,
                     unit_bytes, advice);
}

Result<void> check_setup(const MonitorSetup& setup) {
  if (!(setup.clock_mhz >= 1 && setup.clock_mhz <= 10'000))
    return fail(COTENANT_INVALID, "the clock is {} MHz; give 1 to 10000", setup.clock_mhz);
  if (setup.slots > MonitorSetup::kMaxSlots)
    return fail(COTENANT_INVALID, "32 probes are enough for only 16 slots; give fewer");
  if (setup.rails.empty()) return fail(COTENANT_INVALID, "there is no channel; give one or two");
  std::vector<std::pair<std::string_view, double>> factors{
      {"Vref", setup.vref}, {"the gain", setup.gain}, {"Vdd", setup.vdd}};
  for (const MonitorSetup::Rail& rail : setup.rails)
    factors.emplace_back("a shunt", rail.shunt_milliohms);
  for (const auto& [name, value] : factors) {
    if (!setup.in_milliwatts && !(value >= 1e-3 && value <= 1e6))
      return fail(COTENANT_INVALID, "{} is {}; give 0.001 to 1000000", name, value);
  }
  return {};
}

class MonitorReader {
 public:
  explicit MonitorReader(const MonitorSetup& setup) : setup_(setup) {
    note("a clock of {} MHz", setup.clock_mhz);
    if (setup.is_simulated)
      note("a simulation: time is its cycles, and power is estimated from activity, not measured");
  }

  Result<void> read_levels(const MonitorFile& file) {
    const std::size_t words = setup_.has_axi_bits ? 4 : 2;
    CT_TRY(check_size(file, 4 * words,
                      setup_.has_axi_bits ? "has no AXI bits, or is a CON.BIN" : "is a CON.BIN"));
    note("records of {} bytes, {} AXI bits", 4 * words, setup_.has_axi_bits ? "with" : "without");
    std::uint64_t wraps = 0;
    Levels now;
    for (std::size_t record = 0; record < file.bytes.size() / (4 * words); ++record) {
      const std::uint32_t stamp = word_at(file, record * words);
      if (record > 0 && stamp == 0) continue;  // padding
      const auto before = static_cast<std::uint32_t>(now.cycle);
      if (stamp < before) ++wraps;
      if ((stamp < before && before < kLeastBeforeWrap) || (stamp == before && record > 1) ||
          wraps > kMostWraps) {
        return refuse_file(
            file,
            "is no SIG.BIN of {}-byte records: at record {}, time goes from cycle {} "
            "to {}; check --axi, and that the files are not swapped",
            4 * words, record + 1, before, stamp);
      }
      now.cycle = wraps * kCounterPeriod + stamp;
      now.probes ^= word_at(file, record * words + words - 1);
      if (setup_.has_axi_bits) now.axi ^= word_at(file, record * words + 2);
      levels_.push_back(now);
    }
    if (wraps > 0) note("wraps of the cycle counter: {}, one wherever a stamp falls", wraps);
    last_cycle_ = now.cycle;
    return {};
  }

  // After the levels, which tell how often the counter has wrapped.
  Result<void> read_power(const MonitorFile& file) {
    CT_TRY(check_size(file, 4, "no CON.BIN"));
    const std::size_t samples = file.bytes.size() / 4 - 1;
    const std::size_t rails = setup_.rails.size();
    if (samples < rails)
      return refuse_file(file, "holds no sample of each rail; take the capture again");
    CT_TRY(check_samples(file, samples));
    std::uint64_t cycles = word_at(file, samples);
    if (last_cycle_ >= kCounterPeriod && cycles < last_cycle_)
      cycles += (last_cycle_ - cycles + kCounterPeriod - 1) / kCounterPeriod * kCounterPeriod;
    if (cycles < samples) {
      return refuse_file(file,
                         "ends in a count of {} cycles, too few for its {} samples: it is cut "
                         "short, or is a SIG.BIN",
                         cycles, samples);
    }
    if (cycles < kAdcCodes)
      note("that the last word, {}, counts cycles; in a file that is cut short, it is a sample",
           cycles);
    if (samples % rails != 0) note("that the last sample, which has no partner, can be left out");
    const std::size_t each = samples / rails;
    const double period = static_cast<double>(cycles) / static_cast<double>(each);
    note("evenly spaced samples, {} of each rail, {:.6g} µs apart", each,
         period / setup_.clock_mhz);
    for (std::size_t rail = 0; rail < rails; ++rail) {
      const double watts = watts_per_code(setup_.rails[rail]);
      Series& series = trace().series.emplace_back(
          Series{rails == 1 ? Quantity::power : Quantity::rail_power, setup_.rails[rail].name});
      for (std::size_t i = 0; i < each; ++i) {
        series.times.push_back(time_of(period * static_cast<double>(i)));
        series.values.push_back(word_at(file, i * rails + rail) * watts);
      }
    }
    last_cycle_ = std::max(last_cycle_, cycles);
    return {};
  }

  MonitorReading finish() && {
    trace().end = time_of(last_cycle_);
    if (!levels_.empty()) add_probes();
    cut(trace(), {}, trace().end);
    return std::move(reading_);
  }

 private:
  Trace& trace() { return reading_.trace; }

  template <typename... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    reading_.notes.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  Nanos time_of(double cycle) const { return Nanos(std::llround(cycle * 1e3 / setup_.clock_mhz)); }

  Result<void> check_samples(const MonitorFile& file, std::size_t samples) const {
    const std::uint32_t limit = setup_.in_milliwatts ? kMostMilliwatts : kAdcCodes;
    for (std::size_t i = 0; i < samples; ++i) {
      if (word_at(file, i) < limit) continue;
      return refuse_file(
          file,
          "is no CON.BIN of {}: sample {} is {}; check --board, and that the files are not swapped",
          setup_.in_milliwatts ? "milliwatts" : "12-bit codes", i + 1, word_at(file, i));
    }
    return {};
  }

  double watts_per_code(const MonitorSetup::Rail& rail) {
    if (setup_.in_milliwatts) {
      note("{}: samples in milliwatts", rail.name);
      return 1e-3;
    }
    const double watts =
        setup_.vref * setup_.vdd / (kAdcCodes * setup_.gain * rail.shunt_milliohms * 1e-3);
    note("{}: Vref {} V, gain {}, shunt {} mΩ and Vdd {} V, so {:.4f} mW per code", rail.name,
         setup_.vref, setup_.gain, rail.shunt_milliohms, setup_.vdd, watts * 1e3);
    return watts;
  }

  void add_probes() {
    std::uint32_t probes_seen = 0;
    std::uint32_t axi_seen = 0;
    for (const Levels& levels : levels_) {
      probes_seen |= levels.probes;
      axi_seen |= levels.axi;
    }
    // Up to the last pair of which both were ever high.
    const std::uint32_t pairs = probes_seen & (probes_seen >> 1U) & 0x55555555U;
    const std::uint32_t slots = setup_.slots.value_or((std::bit_width(pairs) + 1) / 2);
    note("slots: {}, with start on probe 2s and ready on probe 2s+1", slots);
    trace().devices.push_back({"fpga", slots});
    trace().labels.push_back({"", setup_.is_simulated ? "simulated accelerator" : "accelerator"});
    for (SlotIndex slot = 0; slot < slots; ++slot) add_runs(slot);
    for (unsigned bit = 2 * slots; bit < 32; ++bit) {
      if ((probes_seen >> bit & 1U) != 0) add_signal("probe", &Levels::probes, bit);
    }
    for (unsigned bit = 0; bit < 32; ++bit) {
      if ((axi_seen >> bit & 1U) != 0) add_signal("axi", &Levels::axi, bit);
    }
  }

  // From a rise of start to the next rise of ready.
  void add_runs(SlotIndex slot) {
    const std::uint32_t start = 1U << (2 * slot);
    const std::uint32_t ready = start << 1U;
    const auto add = [&](std::uint64_t from, std::uint64_t until) {
      trace().spans.push_back({.begin = time_of(from), .end = time_of(until), .slot = slot});
    };
    std::uint32_t before = levels_.front().probes & ready;
    std::uint64_t since = levels_.front().cycle;
    bool is_running = false;
    // If ready is the first to rise, the slot was running when the capture began.
    bool has_risen = before != 0;
    for (const Levels& levels : levels_) {
      const std::uint32_t rising = levels.probes & ~std::exchange(before, levels.probes);
      if ((rising & ready) != 0 && (std::exchange(is_running, false) || !has_risen))
        add(since, levels.cycle);
      if ((rising & start) != 0 && !std::exchange(is_running, true)) since = levels.cycle;
      has_risen = has_risen || (rising & (start | ready)) != 0;
    }
    if (is_running) add(since, last_cycle_);
  }

  void add_signal(std::string_view kind, std::uint32_t Levels::*word, unsigned bit) {
    Signal& signal = trace().signals.emplace_back(Signal{fmt::format("{} {}", kind, bit)});
    for (const Levels& levels : levels_) {
      const double level = levels.*word >> bit & 1U;
      if (!signal.values.empty() && signal.values.back() == level) continue;
      signal.times.push_back(time_of(levels.cycle));
      signal.values.push_back(level);
    }
  }

  const MonitorSetup& setup_;
  std::vector<Levels> levels_;
  std::uint64_t last_cycle_ = 0;
  MonitorReading reading_;
};

}  // namespace

Result<MonitorSetup> MonitorSetup::of_board(std::string_view name) {
  const std::string board = to_lower(name);
  if (board == "zcu102")
    return MonitorSetup{.rails = {{"PS", 5}, {"PL", 2}}, .vref = 2.5, .gain = 100, .vdd = 0.85};
  if (board == "usb")
    return MonitorSetup{.rails = {{"board", 100}}, .vref = 5, .gain = 50.4, .vdd = 5};
  if (board == "kria") return MonitorSetup{.rails = {{"board"}}, .in_milliwatts = true};
  if (board == "sim") {
    return MonitorSetup{.rails = {{"simulated estimate"}},
                        .in_milliwatts = true,
                        .has_axi_bits = true,
                        .is_simulated = true};
  }
  return fail(COTENANT_INVALID, "there is no board '{}'; give zcu102, usb, kria or sim",
              printable(name));
}

Result<MonitorReading> read_monitor_files(const std::optional<MonitorFile>& con,
                                          const std::optional<MonitorFile>& sig,
                                          const MonitorSetup& setup) {
  CT_TRY(check_setup(setup));
  MonitorReader reader(setup);
  if (sig) CT_TRY(reader.read_levels(*sig));
  if (con) CT_TRY(reader.read_power(*con));
  return std::move(reader).finish();
}

}  // namespace ct::trace
