#include "formats/observation_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/result.hpp"
#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/encoding.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kRoomForAffixes = 16;

std::string cleaned(std::string_view name) {
  return std::string(trim_spaces(printable(name, kMaxCsvNameBytes - kRoomForAffixes)));
}

// Distinct whatever their case and punctuation. `unnamed` stands for one that has nothing else.
std::vector<std::string> distinct(const std::vector<std::string>& names, std::string_view unnamed) {
  std::vector<std::string> result;
  std::set<std::string> taken;
  for (const std::string& name : names) {
    std::string stem = cleaned(name);
    if (name_key(stem).empty()) stem = unnamed;
    std::string candidate = stem;
    for (int copy = 2; !taken.insert(name_key(candidate)).second; ++copy) {
      candidate = fmt::format("{}~{}", stem, copy);
    }
    result.push_back(std::move(candidate));
  }
  return result;
}

std::uint32_t slots_of(const ObservationRecord& record, std::size_t kernel) {
  return kernel < record.slots.size() ? record.slots[kernel] : 0;
}

void append_readings(const std::vector<double>& values, std::size_t count, std::string& text) {
  for (std::size_t i = 0; i < count; ++i) {
    if (i < values.size() && std::isfinite(values[i])) text += fmt::format("{}", values[i]);
    text += ',';
  }
}

}  // namespace

std::string write_observations(const ObservationNames& names,
                               std::span<const ObservationRecord> records) {
  const auto any = [&](auto needs) { return std::any_of(records.begin(), records.end(), needs); };
  const bool devices = any([](const auto& record) { return !record.device.empty(); });
  const bool variants = any([](const auto& record) { return !record.variant.empty(); });
  const bool sizes = any([](const auto& record) { return record.group_size > 0; });
  const bool shares = any([](const auto& record) {
    return record.own_slots != 0 && record.own_slots != slots_of(record, record.kernel);
  });
  const std::vector<std::string> kernels = distinct(names.kernels, "kernel");

  std::string text =
      fmt::format("mix,{}kernel,{}{}{}", devices ? "device," : "", variants ? "variant," : "",
                  sizes ? "group_size," : "", shares ? "own_slots," : "");
  for (const std::string& kernel : kernels) text += text_cell("n_" + kernel) + ',';
  for (const std::string& context : distinct(names.contexts, "context")) {
    text += text_cell("x_" + context) + ',';
  }
  for (const std::string& rail : distinct(names.rails, "")) {
    text += text_cell(rail.empty() ? "watts" : "watts_" + rail) + ',';
  }
  text += "group_ms\n";

  for (const ObservationRecord& record : records) {
    CT_ASSERT(record.kernel < kernels.size());
    text += fmt::format("{},", record.mix);
    if (devices) text += text_cell(cleaned(record.device)) + ',';
    text += text_cell(kernels[record.kernel]) + ',';
    if (variants) text += text_cell(cleaned(record.variant)) + ',';
    if (sizes) text += record.group_size > 0 ? fmt::format("{},", record.group_size) : ",";
    if (shares) text += record.own_slots != 0 ? fmt::format("{},", record.own_slots) : ",";
    for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
      text += std::to_string(slots_of(record, kernel)) + ',';
    }
    append_readings(record.context, names.contexts.size(), text);
    append_readings(record.watts, names.rails.size(), text);
    text += fmt::format("{}\n", record.group_ms);
  }
  return text;
}

}  // namespace ct::formats
