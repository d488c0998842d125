#include "formats/observation_columns.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/encoding.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kMaxNotedColumns = 10;

const std::array<std::string, 8>& plain_names() {
  static const std::array<std::string, 8> names = {"mix",     "kernel",     "group_ms",  "device",
                                                   "variant", "group_size", "own_slots", "watts"};
  return names;
}

// "triad" from "n_triad", "N triad", "n.triad" or "n (triad)".
std::optional<std::string> after_prefix(std::string_view written, std::string_view prefix) {
  if (to_lower(written.substr(0, prefix.size())) != prefix) return std::nullopt;
  const std::string_view rest = written.substr(prefix.size());
  std::string_view name = trim_spaces(rest);
  if ((name.starts_with('(') && name.ends_with(')')) ||
      (name.starts_with('[') && name.ends_with(']'))) {
    name = name.substr(1, name.size() - 2);
  } else if (name.find_first_of("_-.:") == 0) {
    name.remove_prefix(1);
  }
  if (name.size() == rest.size() || trim_spaces(name).empty()) return std::nullopt;
  return std::string(trim_spaces(name));
}

// Kernels may differ in case or punctuation alone. Other names may not.
Result<void> assign_keys(std::vector<SeriesColumn>& series, bool exact, const CsvHeader& header) {
  std::map<std::string, std::size_t> uses;
  for (const SeriesColumn& entry : series) ++uses[name_key(entry.name)];
  std::map<std::string, std::size_t> columns;
  for (SeriesColumn& entry : series) {
    entry.key = name_key(entry.name);
    if (exact && uses[entry.key] > 1) entry.key = entry.name;
    if (const auto [first, is_new] = columns.emplace(entry.key, entry.column); !is_new) {
      return fail(COTENANT_INVALID, "line {}: two columns are named {}; remove or rename one",
                  header.line, printable(header.names[first->second]));
    }
  }
  return {};
}

void note_ignored(const std::vector<std::string>& ignored, const CsvHeader& header,
                  std::vector<std::string>& notes) {
  std::vector<std::string> absent;
  for (const std::string& name : plain_names()) {
    if (!header.has(name)) absent.push_back(name);
  }
  for (std::size_t i = 0; i < std::min(ignored.size(), kMaxNotedColumns); ++i) {
    const auto meant = closest(ignored[i], absent);
    notes.push_back(fmt::format("the column '{}' is ignored{}", printable(ignored[i], 60),
                                meant ? "; did you mean " + *meant + "?" : ""));
  }
  if (ignored.size() > kMaxNotedColumns) {
    notes.push_back(fmt::format("{} more columns are ignored", ignored.size() - kMaxNotedColumns));
  }
}

}  // namespace

Result<ObservationColumns> ObservationColumns::read(const CsvHeader& header) {
  ObservationColumns columns;
  CT_ASSIGN(columns.mix, header.require("mix"));
  CT_ASSIGN(columns.kernel, header.require("kernel"));
  CT_ASSIGN(columns.group_ms, header.require("group_ms"));
  CT_ASSIGN(columns.device, header.find("device"));
  CT_ASSIGN(columns.variant, header.find("variant"));
  CT_ASSIGN(columns.group_size, header.find("group_size"));
  CT_ASSIGN(columns.own_slots, header.find("own_slots"));

  std::vector<std::string> ignored;
  for (std::size_t column = 0; column < header.names.size(); ++column) {
    const std::string& written = header.names[column];
    const auto is_written = [&](const std::string& name) {
      return name_key(name) == name_key(written);
    };
    if (auto counted = after_prefix(written, "n")) {
      columns.counts.push_back({column, std::move(*counted)});
    } else if (auto context = after_prefix(written, "x")) {
      columns.contexts.push_back({column, std::move(*context)});
    } else if (auto rail = after_prefix(written, "watts"); rail || is_written("watts")) {
      columns.rails.push_back({column, rail.value_or("")});
    } else if (!written.empty() &&
               std::none_of(plain_names().begin(), plain_names().end(), is_written)) {
      ignored.push_back(written);
    }
  }
  if (columns.counts.empty()) {
    return fail(COTENANT_INVALID,
                "line {}: the header has no column n_KERNEL; add one for each kernel, such as "
                "n_triad, with the slots that it holds",
                header.line);
  }
  CT_TRY(assign_keys(columns.counts, true, header));
  CT_TRY(assign_keys(columns.contexts, false, header));
  CT_TRY(assign_keys(columns.rails, false, header));
  note_ignored(ignored, header, columns.notes);

  // So that the order of these columns changes no result.
  const auto by_key = [](const SeriesColumn& a, const SeriesColumn& b) { return a.key < b.key; };
  std::sort(columns.counts.begin(), columns.counts.end(), by_key);
  std::sort(columns.contexts.begin(), columns.contexts.end(), by_key);

  for (std::size_t index = 0; index < columns.counts.size(); ++index) {
    const std::string& name = columns.counts[index].name;
    const auto twin = columns.by_key_.find(name_key(name));
    if (twin != columns.by_key_.end() && columns.notes.size() < 2 * kMaxNotedColumns) {
      columns.notes.push_back(fmt::format("'{}' and '{}' count as two kernels",
                                          printable(columns.counts[twin->second].name, 60),
                                          printable(name, 60)));
    }
    columns.by_name_.emplace(name, index);
    columns.by_key_.emplace(name_key(name), index);
  }
  return columns;
}

Result<std::size_t> ObservationColumns::find_kernel(std::string_view name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
  std::vector<std::size_t> alike;
  std::vector<std::size_t> but_for_case;
  for (auto [match, end] = by_key_.equal_range(name_key(name)); match != end; ++match) {
    alike.push_back(match->second);
    if (to_lower(counts[match->second].name) == to_lower(name))
      but_for_case.push_back(alike.back());
  }
  if (alike.size() == 1) return alike[0];
  if (but_for_case.size() == 1) return but_for_case[0];
  const std::string shown = printable(name, 60);
  if (!alike.empty()) {
    return fail(COTENANT_INVALID,
                "the kernel '{}' could be '{}' or '{}'; spell it as its column does", shown,
                printable(counts[alike[0]].name, 60), printable(counts[alike[1]].name, 60));
  }
  std::vector<std::string> names;
  for (const SeriesColumn& count : counts) names.push_back(count.name);
  const auto meant = closest(name, names);
  return fail(COTENANT_INVALID, "the kernel '{0}' has no column n_{0}; add it{1}", shown,
              meant ? ", or did you mean '" + printable(*meant, 60) + "'?" : "");
}

}  // namespace ct::formats
