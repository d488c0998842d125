// NVML is read by a process of its own, since the daemon loads no vendor library.
#pragma once

#include <string_view>
#include <vector>

namespace ct::sensors {

inline constexpr std::string_view kNvmlCommand = "__nvml";

// That process's whole life, given what follows kNvmlCommand: the UUID of each card.
int run_nvml_reader(const std::vector<std::string_view>& arguments);

}  // namespace ct::sensors
