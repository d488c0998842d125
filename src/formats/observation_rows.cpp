#include "formats/observation_rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/platform.hpp"
#include "core/rng.hpp"
#include "core/text.hpp"
#include "formats/csv_text.hpp"

namespace ct::formats {
namespace {

constexpr NumberRule kMixNumber{.max = 9e15, .whole = true};  // exact as a double
constexpr NumberRule kCount{.max = kMaxSlots, .whole = true, .optional = true};
constexpr NumberRule kOwnSlots{.min = 1, .max = kMaxSlots, .whole = true, .optional = true};
constexpr NumberRule kTime{.min = 1e-9, .max = 1e12};
constexpr NumberRule kPower{.max = 1e12, .optional = true};
constexpr NumberRule kContext{.min = -1e30, .max = 1e30, .optional = true};
constexpr NumberRule kSize{.max = 1e18, .optional = true};

constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();
constexpr double kLeastWatts = 1e-9;  // less counts as 0, since a fit to it could underflow
constexpr double kSizeClassesPerDoubling = 4;
constexpr std::size_t kMaxNotedVariants = 12;

WorkKey extended(WorkKey key, std::uint64_t part) {
  return WorkKey{scramble(raw(key) + 0x9e3779b97f4a7c15ULL) ^ part};
}

// A family's key. The same on every platform, which std::hash is not.
WorkKey extended(WorkKey key, std::string_view text) {
  for (const unsigned char byte : text) key = extended(key, byte);
  return family_of(extended(extended(key, text.size()), 0));
}

WorkKey sized(WorkKey family, double group_size) {
  if (group_size == 0) return family;
  const auto size_class = std::llround(std::log2(group_size) * kSizeClassesPerDoubling);
  return at_size(family, static_cast<std::uint64_t>(size_class + kSizeBits / 2));
}

}  // namespace

ObservationRows::ObservationRows(CsvReader csv, ObservationColumns columns)
    : csv_(std::move(csv)), columns_(std::move(columns)), spellings_(columns_.counts.size()) {
  for (const SeriesColumn& count : columns_.counts) bare_keys_.push_back(extended({}, count.key));
}

Result<ObservationRows> ObservationRows::open(const ByteSource& source) {
  const std::array layouts = {CsvLayout{"mix", "kernel", "group_ms"}};
  CT_ASSIGN(CsvReader csv, CsvReader::open(source, layouts));
  CT_ASSIGN(ObservationColumns columns, ObservationColumns::read(csv.header()));
  return ObservationRows(std::move(csv), std::move(columns));
}

std::vector<std::string> ObservationRows::notes() const {
  std::vector<std::string> notes = columns_.notes;
  // Nothing else would show a slip in one of these names.
  if (devices_.size() > 1) {
    notes.push_back(fmt::format("there are {} devices, each learned by itself: '{}'",
                                devices_.size(), join(devices_, "', '")));
  }
  if (variants_.size() > 1 && variants_.size() <= kMaxNotedVariants) {
    notes.push_back(fmt::format("there are {} variants: '{}'", variants_.size(),
                                join(std::vector(variants_.begin(), variants_.end()), "', '")));
  }
  if (!spelling_note_.empty()) notes.push_back(spelling_note_);
  if (!empty_count_note_.empty()) notes.push_back(empty_count_note_);
  notes.insert(notes.end(), csv_.notes().begin(), csv_.notes().end());
  return notes;
}

Result<std::string_view> ObservationRows::name(std::optional<std::size_t> column) const {
  const std::string_view text = column ? unguarded(cells_[*column]) : "";
  const auto is_plain = [](unsigned char byte) { return byte >= ' ' && byte < 0x7f; };
  if (text.size() <= kMaxCsvNameBytes &&
      (std::all_of(text.begin(), text.end(), is_plain) || printable(text, text.size()) == text)) {
    return text;
  }
  return fail(COTENANT_INVALID,
              "line {}: {} is '{}'; write a name of at most {} bytes, on one line", cells_.line(),
              printable(csv_.header().names[*column]), printable(text, 40), kMaxCsvNameBytes);
}

Result<double> ObservationRows::number(std::optional<std::size_t> column, const NumberRule& rule,
                                       double absent) {
  if (!column) return absent;
  CT_ASSIGN(const auto value, csv_.number(cells_, *column, rule));
  return value.value_or(absent);
}

Result<void> ObservationRows::read_device(ObservationRow& row) {
  CT_ASSIGN(const std::string_view device, name(columns_.device));
  auto known = std::find(devices_.begin(), devices_.end(), device);
  if (known == devices_.end()) {
    known = std::find_if(devices_.begin(), devices_.end(), [&](const std::string& other) {
      return to_lower(other) == to_lower(device);
    });
  }
  row.device = static_cast<std::size_t>(known - devices_.begin());
  if (row.device == kMaxObservedDevices) {
    return fail(COTENANT_LIMIT, "line {}: a file has at most {} devices; split it by device",
                row.line, kMaxObservedDevices);
  }
  if (known == devices_.end()) devices_.emplace_back(device);
  return {};
}

Result<void> ObservationRows::read_kernel(ObservationRow& row) {
  CT_ASSIGN(const std::string_view kernel, name(columns_.kernel));
  if (kernel.empty()) {
    return fail(COTENANT_INVALID, "line {}: kernel is empty; fill it in", row.line);
  }
  const Result<std::size_t> found = columns_.find_kernel(kernel);
  if (!found) return fail(COTENANT_INVALID, "line {}: {}", row.line, found.error().message);
  row.kernel = static_cast<std::uint32_t>(*found);
  const SeriesColumn& count = columns_.counts[row.kernel];
  if (kernel == count.name || spellings_[row.kernel].empty()) spellings_[row.kernel] = kernel;
  if (kernel != count.name && spelling_note_.empty()) {
    spelling_note_ = fmt::format(
        "line {}: the kernel '{}' is taken for that of {}, as names match whatever their case and "
        "punctuation",
        row.line, printable(kernel, 60), printable(csv_.header().names[count.column], 60));
  }
  return {};
}

Result<void> ObservationRows::read_work(ObservationRow& row) {
  CT_ASSIGN(const std::string_view variant, name(columns_.variant));
  Observation& observation = row.observation;
  CT_ASSIGN(observation.group_size, number(columns_.group_size, kSize, 0));
  observation.family = bare_key(row.kernel);
  if (!variant.empty()) {
    const std::string lower = to_lower(variant);
    observation.family = extended(observation.family, lower);
    if (variants_.size() <= kMaxNotedVariants) variants_.insert(lower);
  }
  observation.work = sized(observation.family, observation.group_size);
  return {};
}

Result<void> ObservationRows::read_counts(ObservationRow& row) {
  const std::vector<std::string>& header = csv_.header().names;
  row.counts.clear();
  std::uint32_t own_count = 0;
  for (std::uint32_t kernel = 0; kernel < columns_.counts.size(); ++kernel) {
    const std::size_t column = columns_.counts[kernel].column;
    const std::string_view text = cells_[column];
    std::uint32_t slots = 0;
    if (is_one_digit(text)) {
      slots = static_cast<std::uint32_t>(text[0] - '0');
    } else if (!text.empty()) {
      CT_ASSIGN(const double count, number(column, kCount, 0));
      slots = static_cast<std::uint32_t>(count);
    } else if (empty_count_note_.empty()) {
      empty_count_note_ = fmt::format("line {}: {} is empty; empty counts are read as 0", row.line,
                                      printable(header[column], 60));
    }
    if (slots != 0) row.counts.push_back({kernel, slots});
    if (kernel == row.kernel) own_count = slots;
  }
  const std::size_t own_column = columns_.counts[row.kernel].column;
  if (own_count == 0) {
    return fail(COTENANT_INVALID,
                "line {}: {} is {}, but the row times that kernel; write the slots that it held",
                row.line, printable(header[own_column], 60),
                cells_[own_column].empty() ? "empty" : "0");
  }
  CT_ASSIGN(const double own_slots, number(columns_.own_slots, kOwnSlots, 0));
  row.own_slots = static_cast<std::uint32_t>(own_slots);
  if (row.own_slots <= own_count) return {};
  return fail(COTENANT_INVALID, "line {}: own_slots is {}, but {} is only {}; correct one of them",
              row.line, row.own_slots, printable(header[own_column], 60), own_count);
}

Result<void> ObservationRows::read_measurements(Observation& observation) {
  CT_ASSIGN(observation.group_ms, number(columns_.group_ms, kTime, 0));
  observation.context.resize(columns_.contexts.size());
  for (std::size_t i = 0; i < columns_.contexts.size(); ++i) {
    CT_ASSIGN(observation.context[i], number(columns_.contexts[i].column, kContext, kNotMeasured));
  }
  observation.watts.resize(columns_.rails.size());
  for (std::size_t i = 0; i < columns_.rails.size(); ++i) {
    CT_ASSIGN(const double watts, number(columns_.rails[i].column, kPower, 0));
    observation.watts[i] = watts < kLeastWatts ? kNotMeasured : watts;
  }
  return {};
}

Result<bool> ObservationRows::next(ObservationRow& row) {
  CT_ASSIGN(const bool more, csv_.next(cells_));
  if (!more) return false;
  row.line = cells_.line();
  CT_ASSIGN(const double mix, number(columns_.mix, kMixNumber, 0));
  row.mix = static_cast<std::uint64_t>(mix);
  CT_TRY(read_device(row));
  CT_TRY(read_kernel(row));
  CT_TRY(read_work(row));
  CT_TRY(read_counts(row));
  CT_TRY(read_measurements(row.observation));
  return true;
}

}  // namespace ct::formats
