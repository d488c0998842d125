#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "trace/exports.hpp"
#include "trace/words.hpp"

namespace ct::trace {
namespace {

std::string csv_name(std::string_view text) { return formats::text_cell(printable(text)); }

std::string csv_seconds(Nanos time) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  return fmt::format("{}.{:09}", time.count() / kSecond, time.count() % kSecond);
}

std::string csv_number(std::uint64_t value, std::uint64_t unknown) {
  return value == unknown ? "" : std::to_string(value);
}

// A row's first four cells.
std::string csv_opening(const Trace& trace, std::string_view kind, Nanos begin, Nanos end) {
  const Nanos wall = begin + trace.wall_offset;
  return fmt::format("{},{},{},{}", kind, csv_seconds(begin - trace.begin),
                     csv_seconds(end - trace.begin),
                     trace.wall_offset == Nanos{} || wall < Nanos{} ? "" : csv_seconds(wall));
}

template <typename Steps>
void append_csv_steps(std::string& csv, const Trace& trace, const Steps& steps,
                      std::string_view kind, std::string_view unit) {
  const std::string name = csv_name(steps.name);
  for (std::size_t i = 0; i < steps.times.size(); ++i) {
    const Nanos until = i + 1 < steps.times.size() ? steps.times[i + 1] : trace.end;
    csv +=
        fmt::format("{},,,,,{},,{},{}\n", csv_opening(trace, kind, steps.times[i], until), name,
                    std::isfinite(steps.values[i]) ? fmt::format("{}", steps.values[i]) : "", unit);
  }
}

}  // namespace

std::string to_csv(const Trace& trace) {
  std::string csv =
      "kind,start_s,end_s,start_unix_s,device,slot,job,tenant,name,groups,value,unit\n";
  const auto remark = [&](std::string_view kind, Nanos begin, Nanos end, std::string_view text) {
    csv += fmt::format("{},,,,,{},,,\n", csv_opening(trace, kind, begin, end), csv_name(text));
  };
  if (trace.cause) remark("trigger", trace.cause->at, trace.cause->at, trace.cause->text);
  if (trace.spans_lost_until) remark("lost", trace.begin, *trace.spans_lost_until, "jobs");
  if (trace.samples_lost_until)
    remark("lost", trace.begin, *trace.samples_lost_until, "measurements");

  std::vector<std::string> devices;
  std::vector<std::string> labels;
  devices.reserve(trace.devices.size());
  labels.reserve(trace.labels.size());
  for (const Device& device : trace.devices) devices.push_back(csv_name(device.name));
  for (const Label& label : trace.labels)
    labels.push_back(csv_name(label.tenant) + "," + csv_name(label.name));
  for (const Span& span : trace.spans) {
    csv += fmt::format(
        "{},{},{},{},{},{},,\n", csv_opening(trace, name_of(span.activity), span.begin, span.end),
        devices[span.device], csv_number(span.slot, kNoSlot), csv_number(raw(span.job), 0),
        labels[span.label], csv_number(span.groups, 0));
  }
  for (const Series& series : trace.series)
    append_csv_steps(csv, trace, series, name_of(series.quantity), unit_of(series.quantity));
  for (const Signal& signal : trace.signals) append_csv_steps(csv, trace, signal, "signal", "");
  return csv;
}

}  // namespace ct::trace
