#include "truth/table.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "core/text.hpp"
#include "formats/observations.hpp"

namespace ct::truth {
namespace {

constexpr std::size_t kMaxNamesInNote = 8;
constexpr double kWildFactor = 3;

// The rows of one device, before repeats are merged.
struct Readings {
  struct Row {
    WorkKey work{};
    double group_ms = 0;
    std::uint32_t kernel = 0;
    std::uint32_t run = 0;
    std::size_t line = 0;
  };
  struct Work {
    std::uint64_t rows = 0;
    std::size_t first_line = 0;
  };

  std::vector<Row> rows;
  std::vector<std::uint32_t> mixes;            // of each run of rows that were measured together
  std::vector<double> watts;                   // by run, then rail; NaN if not measured
  std::vector<std::map<WorkKey, Work>> works;  // by kernel: its variants and sizes
};

// One repeat of the value in `cell`.
struct Repeat {
  std::size_t cell = 0;
  bool unusual = false;  // some kernel ran as another variant or size than the simulated one
  double value = 0;
  std::size_t line = 0;
};

std::string listed(std::vector<std::string> names) {
  if (const std::size_t count = names.size(); count > kMaxNamesInNote + 1) {
    names.resize(kMaxNamesInNote);
    names.push_back(fmt::format("and {} more", count - kMaxNamesInNote));
  }
  return join(names, ", ");
}

Result<std::size_t> find_device(const formats::ObservationSummary& file, std::string_view wanted) {
  const std::vector<std::string>& devices = file.devices;
  if (wanted.empty() && devices.size() == 1) return 0;
  for (std::size_t device = 0; device < devices.size(); ++device) {
    if (to_lower(devices[device]) == to_lower(wanted)) return device;
  }
  if (wanted.empty()) {
    return fail(COTENANT_INVALID, "the file has {} devices: '{}'; name the device to simulate",
                devices.size(), join(devices, "', '"));
  }
  if (!file.names_devices()) {
    return fail(COTENANT_INVALID, "the file names no devices, so leave out the device '{}'",
                printable(wanted, 60));
  }
  return fail(COTENANT_INVALID, "the file has no device '{}'; choose from '{}'",
              printable(wanted, 60), join(devices, "', '"));
}

// The reader's mixes name works, and the table needs kernels, so this takes its rows directly.
Result<Readings> read_rows(const formats::ByteSource& source,
                           const formats::ObservationSummary& file, std::size_t device,
                           MixIndex& mixes) {
  CT_ASSIGN(formats::ObservationRows rows, formats::ObservationRows::open(source));
  const std::size_t rails = file.rails.size();
  Readings readings;
  readings.works.resize(file.kernels.size());
  formats::ObservationRow row;
  std::vector<Share> mix;
  std::optional<std::uint64_t> number;
  for (std::uint64_t count = 0; count < file.rows; ++count) {
    CT_ASSIGN(const bool more, rows.next(row));
    if (!more || rows.columns().counts.size() != file.kernels.size() ||
        row.observation.watts.size() != rails) {
      return fail(COTENANT_INVALID, "the file changed while it was read; use a copy of it");
    }
    if (row.device != device) continue;
    mix.clear();
    for (const formats::KernelSlots held : row.counts) mix.push_back({held.kernel, held.slots});
    if (const std::uint32_t id = mixes.add(mix); row.mix != number || id != readings.mixes.back()) {
      readings.mixes.push_back(id);
      readings.watts.resize(readings.watts.size() + rails, NAN);
      number = row.mix;
    }
    const std::span watts = std::span(readings.watts).last(rails);
    for (std::size_t rail = 0; rail < rails; ++rail) {
      if (std::isnan(watts[rail])) watts[rail] = row.observation.watts[rail];
    }
    const WorkKey work = row.observation.work;
    readings.rows.push_back({work, row.observation.group_ms, row.kernel,
                             static_cast<std::uint32_t>(readings.mixes.size() - 1), row.line});
    ++readings.works[row.kernel].try_emplace(work, Readings::Work{0, row.line}).first->second.rows;
  }
  return readings;
}

// A job names only its kernel, so each kernel stands for the variant and size with the most rows.
std::vector<WorkKey> choose_works(const Readings& readings, Table& table) {
  std::vector<WorkKey> usual(table.kernels.size());
  std::vector<std::string> untimed;
  std::vector<std::string> chosen;
  for (std::uint32_t kernel = 0; kernel < usual.size(); ++kernel) {
    const auto& works = readings.works[kernel];
    if (works.empty()) {
      untimed.push_back(table.kernels[kernel]);
      continue;
    }
    const auto best = std::ranges::max_element(works, {}, [](const auto& entry) {
      return std::pair(entry.second.rows, ~entry.second.first_line);
    });
    usual[kernel] = best->first;
    table.timed.push_back(kernel);
    if (works.size() == 1) continue;
    chosen.push_back(
        fmt::format("{} as on line {}", table.kernels[kernel], best->second.first_line));
  }
  if (!untimed.empty()) {
    table.notes.push_back("left out, as no row times them: " + listed(std::move(untimed)));
  }
  if (!chosen.empty()) {
    table.notes.push_back("of a kernel's variants and group sizes, only the commonest is timed: " +
                          listed(std::move(chosen)));
  }
  return usual;
}

// Unusual repeats count only where a cell has no others. Between two middle values that are far
// apart there is no median, so the lower stands, since accidents add. `wild` gets the other's line.
std::vector<double> medians(std::vector<Repeat> repeats, std::size_t cells,
                            std::vector<std::string>& wild) {
  std::ranges::sort(repeats, {}, [](const Repeat& repeat) {
    return std::tuple(repeat.cell, repeat.unusual, repeat.value);
  });
  std::vector<double> values(cells);
  for (auto first = repeats.begin(); first != repeats.end();) {
    const auto last = std::find_if(first, repeats.end(), [&](const Repeat& repeat) {
      return repeat.cell != first->cell || repeat.unusual != first->unusual;
    });
    if (const auto count = last - first; values[first->cell] == 0) {
      const double low = first[(count - 1) / 2].value;
      const Repeat& high = first[count / 2];
      const bool is_wild = high.value > kWildFactor * low;
      values[first->cell] = is_wild ? low : (low + high.value) / 2;
      if (is_wild) wild.push_back(std::to_string(high.line));
    }
    first = last;
  }
  return values;
}

// A sum needs every rail, so one that is rarely there would cost most of the readings.
std::vector<std::size_t> choose_rails(const Readings& readings,
                                      const std::vector<std::string>& names, Table& table) {
  std::vector<std::size_t> counts(names.size());
  for (std::size_t i = 0; i < readings.watts.size(); ++i) {
    if (!std::isnan(readings.watts[i])) ++counts[i % names.size()];
  }
  std::vector<std::size_t> rails;
  std::vector<std::string> summed;
  std::vector<std::string> rare;
  for (std::size_t rail = 0; rail < names.size(); ++rail) {
    if (counts[rail] == 0) continue;
    const bool is_common = 2 * counts[rail] > std::ranges::max(counts);
    (is_common ? summed : rare).push_back(names[rail]);
    if (is_common) rails.push_back(rail);
  }
  if (summed.size() > 1) table.notes.push_back("power is the sum of " + listed(std::move(summed)));
  if (!rare.empty()) {
    table.notes.push_back("left out of the power, as half of the readings or more lack them: " +
                          listed(std::move(rare)));
  }
  return rails;
}

void merge_repeats(const Readings& readings, const std::vector<std::string>& rail_names,
                   Table& table) {
  const std::vector<WorkKey> usual = choose_works(readings, table);
  std::vector<bool> unusual(readings.mixes.size());
  for (const Readings::Row& row : readings.rows) {
    if (row.work != usual[row.kernel]) unusual[row.run] = true;
  }
  std::vector<Repeat> times;
  std::vector<std::size_t> lines(readings.mixes.size());  // a row of each run
  for (const Readings::Row& row : readings.rows) {
    if (lines[row.run] == 0) lines[row.run] = row.line;
    if (row.work != usual[row.kernel]) continue;
    const std::uint32_t id = readings.mixes[row.run];
    const std::span<const Share> mix = table.mixes[id];
    const auto share = std::ranges::find(mix, row.kernel, &Share::kernel) - mix.begin();
    times.push_back(
        {table.mixes.first_share(id) + share, unusual[row.run], row.group_ms, row.line});
  }
  std::vector<std::string> wild;
  table.group_ms = medians(std::move(times), table.mixes.shares(), wild);

  const std::vector<std::size_t> rails = choose_rails(readings, rail_names, table);
  std::vector<Repeat> powers;
  for (std::size_t run = 0; run < readings.mixes.size(); ++run) {
    double watts = 0;
    for (const std::size_t rail : rails) watts += readings.watts[run * rail_names.size() + rail];
    if (watts > 0) powers.push_back({readings.mixes[run], unusual[run], watts, lines[run]});
  }
  table.watts = medians(std::move(powers), table.mixes.size(), wild);
  if (wild.empty()) return;
  table.notes.push_back(fmt::format("left out, as over {} times a repeat of the same mix: line {}",
                                    kWildFactor, listed(std::move(wild))));
}

}  // namespace

Result<Table> read_table(const formats::ByteSource& observations, std::string_view device) {
  CT_ASSIGN(const auto reader, formats::ObservationReader::open(observations));
  const formats::ObservationSummary& file = reader.summary();
  if (file.rows > kMaxTableRows || file.kernels.size() > kMaxKernels) {
    return fail(COTENANT_LIMIT,
                "the file has {} rows and {} kernels, and a platform takes at most {} and {}; "
                "use a part of it",
                file.rows, file.kernels.size(), kMaxTableRows, kMaxKernels);
  }
  CT_ASSIGN(const std::size_t chosen, find_device(file, device));
  Table table{.kernels = file.kernels, .notes = file.notes};
  if (file.devices.size() > 1) {
    std::erase_if(table.notes, [](const std::string& note) {
      return note.find("each learned by itself") != std::string::npos;
    });
    table.notes.push_back(fmt::format("of the file's {} devices, only '{}' is used",
                                      file.devices.size(), file.devices[chosen]));
  }
  if (!file.contexts.empty()) {
    table.notes.push_back("context is not simulated, so rows count as repeats whatever their " +
                          listed(file.contexts));
  }
  CT_ASSIGN(const Readings readings, read_rows(observations, file, chosen, table.mixes));
  merge_repeats(readings, file.rails, table);
  for (std::uint32_t mix = 0; mix < table.mixes.size(); ++mix) {
    table.fullest = std::max(table.fullest, slots_of(table.mixes[mix]));
  }
  return table;
}

}  // namespace ct::truth
