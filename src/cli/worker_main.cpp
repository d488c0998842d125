#include "cli/worker_main.hpp"

#include <sys/prctl.h>

#include <filesystem>

#include "core/text.hpp"
#include "device/cpu/cpu.hpp"
#include "device/cuda/cuda.hpp"
#include "device/fpga/fpga.hpp"
#include "device/opencl/opencl.hpp"
#include "fpga/boards/boards.hpp"
#include "worker/worker.hpp"

namespace ct::cli {
namespace {

std::vector<std::string> arguments_for(DeviceKind kind, const std::vector<int>& numbers) {
  std::vector<std::string> arguments{"cotenant", std::string(kWorkerCommand),
                                     std::string(name_of(kind))};
  for (const int number : numbers) arguments.push_back(std::to_string(number));
  return arguments;
}

}  // namespace

std::vector<std::string> cpu_worker_arguments(const std::vector<int>& cpus) {
  return arguments_for(DeviceKind::cpu, cpus);
}

std::vector<std::string> gpu_worker_arguments(std::uint32_t ordinal, std::uint32_t slots) {
  return arguments_for(DeviceKind::cuda, {static_cast<int>(ordinal), static_cast<int>(slots)});
}

std::vector<std::string> opencl_worker_arguments(std::uint32_t ordinal, std::uint32_t slots,
                                                 const std::string& name_part) {
  std::vector<std::string> arguments =
      arguments_for(DeviceKind::opencl, {static_cast<int>(ordinal), static_cast<int>(slots)});
  arguments.push_back(name_part);
  return arguments;
}

std::vector<std::string> fpga_worker_arguments(const std::string& board, const std::string& sysfs) {
  std::vector<std::string> arguments = arguments_for(DeviceKind::fpga, {});
  arguments.insert(arguments.end(), {board, sysfs});
  return arguments;
}

Result<std::vector<std::string>> find_boards(std::vector<std::string> boards,
                                             const std::string& folder) {
  for (std::string& board : boards) {
    // A name without a dot or a slash is first tried as a preset's, whatever files lie about.
    const bool is_preset =
        board.find_first_of("./") == std::string::npos && fpga::check_board(board);
    const std::filesystem::path file = std::filesystem::path(folder) / board;
    std::error_code missing;
    if (!is_preset && std::filesystem::exists(file, missing))
      board = std::filesystem::absolute(file);
    CT_TRY(fpga::check_board(board));
  }
  return boards;
}

int run_worker(const std::vector<std::string_view>& arguments) {
  ::prctl(PR_SET_NAME, "cotenant-worker");
  std::vector<int> numbers;
  for (const std::string_view argument : arguments) {
    if (const auto number = parse_unsigned(argument)) numbers.push_back(static_cast<int>(*number));
  }
  const std::string_view kind = arguments.empty() ? "" : arguments[0];
  if (kind == name_of(DeviceKind::cpu) && !numbers.empty()) {
    worker::run(cpu::open_device(numbers), 1);
  }
  if (kind == name_of(DeviceKind::cuda) && numbers.size() == 2) {
    const Result<int> count = cuda::count_devices();
    if (!count) worker::run(fail(count.error()), 0);
    worker::run(cuda::open_device(numbers[0], static_cast<std::uint32_t>(numbers[1])),
                static_cast<std::uint32_t>(*count));
  }
  if (kind == name_of(DeviceKind::opencl) && arguments.size() == 4 && numbers.size() >= 2) {
    const auto names = opencl::list_devices(arguments[3]);
    if (!names) worker::run(fail(names.error()), 0);
    worker::run(opencl::open_device(arguments[3], numbers[0], numbers[1]),
                static_cast<std::uint32_t>(names->size()));
  }
  if (kind == name_of(DeviceKind::fpga) && arguments.size() == 3) {
    worker::run(
        fpga::open_fabric(arguments[1], std::string(arguments[2])).and_then(fpga::open_device), 1);
  }
  fmt::print(stderr, "cotenant: the daemon starts workers itself; run `cotenant up`\n");
  return 2;
}

}  // namespace ct::cli
