// How the machine's processors have spent their time.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ct::os {

// Since boot, over all processors, usually in hundredths of a second.
struct CpuTicks {
  std::uint64_t user = 0;
  std::uint64_t kernel = 0;
  std::uint64_t idle = 0;
};

// From the text of /proc/stat.
std::optional<CpuTicks> parse_cpu_ticks(std::string_view stat);

// Empty where the system does not say.
std::optional<CpuTicks> read_cpu_ticks();

}  // namespace ct::os
