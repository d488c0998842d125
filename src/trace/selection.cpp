#include "trace/selection.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/text.hpp"

namespace ct::trace {
namespace {

// The sample that holds at `begin` moves there.
template <typename Steps>
void cut_steps(std::vector<Steps>& all, Nanos begin, Nanos end) {
  for (Steps& steps : all) {
    std::vector<Nanos>& times = steps.times;
    times.erase(std::ranges::upper_bound(times, end), times.end());
    steps.values.resize(times.size());
    const std::ptrdiff_t earlier = std::ranges::upper_bound(times, begin) - times.begin();
    if (earlier == 0) continue;
    times.erase(times.begin(), times.begin() + earlier - 1);
    steps.values.erase(steps.values.begin(), steps.values.begin() + earlier - 1);
    times.front() = begin;
  }
  std::erase_if(all, [](const Steps& steps) { return steps.times.empty(); });
}

bool is_named(const std::vector<std::string>& names, const std::string& name) {
  return names.empty() || std::ranges::count(names, name) > 0;
}

Result<void> select_devices(Trace& trace, const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  std::vector<DeviceIndex> new_index;
  std::vector<Device> kept;
  for (const Device& device : trace.devices) {
    names.push_back(device.name);
    new_index.push_back(kept.size());
    if (is_named(wanted, device.name)) kept.push_back(device);
  }
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) > 0) continue;
    return fail(COTENANT_INVALID, "the trace has no device '{}'; it has {}", printable(name),
                names.empty() ? "none" : join(names, ", "));
  }
  std::erase_if(trace.spans,
                [&](const Span& span) { return !is_named(wanted, names[span.device]); });
  for (Span& span : trace.spans) span.device = new_index[span.device];
  trace.devices = std::move(kept);
  return {};
}

}  // namespace

void cut(Trace& trace, Nanos begin, Nanos end) {
  trace.begin = begin;
  trace.end = end;
  std::erase_if(trace.spans, [&](const Span& span) {
    return (span.begin < begin && span.end <= begin) || (span.end > end && span.begin >= end);
  });
  for (Span& span : trace.spans) {
    const Nanos length = span.end - span.begin;
    span.begin = std::max(span.begin, begin);
    span.end = std::min(span.end, end);
    const double gone =
        1 - to_seconds(span.end - span.begin) / to_seconds(std::max(length, Nanos(1)));
    if (span.end - span.begin < length)
      span.groups -=
          static_cast<std::uint64_t>(std::min(gone * static_cast<double>(span.groups), 1e19));
  }
  std::ranges::sort(trace.spans, [](const Span& a, const Span& b) {
    if (a.begin != b.begin) return a.begin < b.begin;
    return std::tie(a.end, a.device, a.slot, a.job) < std::tie(b.end, b.device, b.slot, b.job);
  });
  cut_steps(trace.series, begin, end);
  cut_steps(trace.signals, begin, end);
  for (std::optional<Nanos>* lost : {&trace.spans_lost_until, &trace.samples_lost_until}) {
    if (!*lost) continue;
    *lost = **lost > begin ? std::optional(std::min(**lost, end)) : std::nullopt;
  }
  if (trace.cause && (trace.cause->at < begin || trace.cause->at > end)) trace.cause.reset();
}

Result<void> select(Trace& trace, const Selection& selection) {
  CT_TRY(select_devices(trace, selection.devices));
  std::erase_if(trace.spans, [&](const Span& span) {
    return !is_named(selection.tenants, trace.labels[span.label].tenant) ||
           (!selection.jobs.empty() && !selection.jobs.contains(span.job));
  });
  if (selection.jobs.empty()) return {};
  if (trace.spans.empty()) {
    return fail(COTENANT_INVALID,
                "the trace has no such job: it may be too old, or another's; `cotenant ps --all` "
                "lists yours");
  }
  cut(trace, trace.spans.front().begin, std::ranges::max(trace.spans, {}, &Span::end).end);
  return {};
}

}  // namespace ct::trace
