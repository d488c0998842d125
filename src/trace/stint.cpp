#include "trace/stint.hpp"

#include <algorithm>

namespace ct::trace {

Stint Stint::of_wait(JobId job, DeviceIndex device, Nanos from, Nanos until) {
  return {.waiting = std::min(from, until),
          .granted = until,
          .begin = until,
          .end = until,
          .job = job,
          .device = static_cast<std::uint16_t>(device)};
}

void unfold(const Stint& stint, std::vector<Span>& spans) {
  const auto add = [&](Activity activity, Nanos begin, Nanos end, std::uint64_t groups) {
    if (begin == end && groups == 0) return;
    const bool has_slot = activity != Activity::wait && stint.slot != Stint::kSlotless;
    spans.push_back({begin, end, stint.job, groups, stint.label, stint.device,
                     has_slot ? stint.slot : kNoSlot, activity});
  };
  const Nanos work = stint.end - stint.begin;
  const auto part = [&](double share) {
    return Nanos(static_cast<std::int64_t>(share * static_cast<double>(work.count())));
  };
  const Nanos run_begin = std::min(stint.begin + part(stint.inbound), stint.end);
  const Nanos run_end = std::max(stint.end - part(stint.outbound), run_begin);
  add(Activity::wait, stint.waiting, stint.granted, 0);
  add(Activity::load, stint.granted, stint.begin, 0);
  add(Activity::transfer, stint.begin, run_begin, 0);
  add(Activity::run, run_begin, run_end, stint.groups);
  add(Activity::transfer, run_end, stint.end, 0);
}

}  // namespace ct::trace
