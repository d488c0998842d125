#include "os/cpu_load.hpp"

#include "core/text.hpp"
#include "os/file.hpp"

namespace ct::os {

std::optional<CpuTicks> parse_cpu_ticks(std::string_view stat) {
  std::string_view line = take_until(stat, '\n');
  if (take_until(line, ' ') != "cpu") return std::nullopt;
  CpuTicks ticks;
  // The fields are user, nice, system, idle, iowait, irq and softirq.
  for (std::uint64_t* sum : {&ticks.user, &ticks.user, &ticks.kernel, &ticks.idle, &ticks.idle,
                             &ticks.kernel, &ticks.kernel}) {
    line = trim(line);
    const auto field = parse_unsigned(take_until(line, ' '));
    if (!field) return std::nullopt;
    *sum += *field;
  }
  return ticks;
}

std::optional<CpuTicks> read_cpu_ticks() {
  return parse_cpu_ticks(read_file("/proc/stat", std::size_t{1} << 20U).value_or(""));
}

}  // namespace ct::os
