// This program as a worker process: the arguments that the daemon starts it with, and their reader.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ct::cli {

inline constexpr std::string_view kWorkerCommand = "worker";

std::vector<std::string> cpu_worker_arguments(const std::vector<int>& cpus);
std::vector<std::string> gpu_worker_arguments(std::uint32_t ordinal, std::uint32_t slots);

// Takes what follows kWorkerCommand. Returns only if that was not made by the functions above.
int run_worker(const std::vector<std::string_view>& arguments);

}  // namespace ct::cli
