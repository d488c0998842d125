// This program as a worker process: the arguments that the daemon starts it with, and their reader.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::cli {

inline constexpr std::string_view kWorkerCommand = "worker";

std::vector<std::string> cpu_worker_arguments(const std::vector<int>& cpus);
std::vector<std::string> gpu_worker_arguments(std::uint32_t ordinal, std::uint32_t slots);
std::vector<std::string> opencl_worker_arguments(std::uint32_t ordinal, std::uint32_t slots,
                                                 const std::string& name_part);
std::vector<std::string> fpga_worker_arguments(const std::string& board, const std::string& sysfs);

// Checks what --fpga or `fpgas` gives, and makes the paths of board files whole, from `folder`.
Result<std::vector<std::string>> find_boards(std::vector<std::string> boards,
                                             const std::string& folder);

// Takes what follows kWorkerCommand. Returns only if that was not made by the functions above.
int run_worker(const std::vector<std::string_view>& arguments);

}  // namespace ct::cli
