#include "trace/words.hpp"

#include "formats/quantity.hpp"

namespace ct::trace {

std::string format_utc(Nanos time) {
  using namespace std::chrono;
  const auto whole_days = floor<days>(time);
  const year_month_day date{sys_days(whole_days)};
  const hh_mm_ss clock(floor<seconds>(time) - whole_days);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02} UTC", int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()}, clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

std::vector<std::string> shortfalls(const Trace& trace) {
  std::vector<std::string> sentences;
  const auto add = [&](std::string_view what, std::optional<Nanos> until) {
    if (!until) return;
    sentences.push_back(fmt::format("the ring held all {} for only the last {} of these {}", what,
                                    formats::format_duration(trace.end - *until),
                                    formats::format_duration(trace.end - trace.begin)));
  };
  add("jobs", trace.spans_lost_until);
  add("measurements", trace.samples_lost_until);
  return sentences;
}

}  // namespace ct::trace
