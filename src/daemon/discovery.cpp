#include "daemon/discovery.hpp"

namespace ct::daemon {
namespace {

// The first start on a machine compiles the built-in kernels.
constexpr Nanos kStartTimeout = std::chrono::seconds(120);

// A DeviceMask has a bit for each, and for the CPU.
constexpr std::uint64_t kMaxAccelerators = 63;

Result<void> start_device(DeviceEntry device, launch::Launcher& launcher,
                          std::uint64_t& devices_of_kind, Accelerators& found) {
  CT_ASSIGN(auto worker, WorkerProcess::start(launcher, device, nullptr));
  CT_TRY(worker->await_ready(kStartTimeout, device.info, devices_of_kind));
  found.devices.push_back(std::move(device));
  found.workers.push_back(std::move(worker));
  return {};
}

void discover_gpus(const Options& options, launch::Launcher& launcher, Accelerators& found) {
  if (!options.gpu_worker_arguments) {
    found.gpu_problem = "the daemon was started with --no-gpu";
    return;
  }
  std::uint64_t count = 1;
  for (std::uint32_t ordinal = 0; ordinal < std::min(count, kMaxAccelerators); ++ordinal) {
    const auto started = start_device({.name = fmt::format("gpu{}", ordinal),
                                       .info = {.kind = DeviceKind::cuda},
                                       .worker_arguments = options.gpu_worker_arguments(ordinal)},
                                      launcher, count, found);
    if (!started) found.gpu_problem = started.error().message;
  }
}

// They were asked for, so having none is an error.
Result<void> discover_opencl(const Options& options, launch::Launcher& launcher,
                             Accelerators& found) {
  std::uint64_t count = options.opencl_worker_arguments ? 1 : 0;
  for (std::uint32_t ordinal = 0; ordinal < count && found.devices.size() < kMaxAccelerators;
       ++ordinal) {
    const std::string name = fmt::format("opencl{}", ordinal);
    const auto started =
        start_device({.name = name,
                      .info = {.kind = DeviceKind::opencl},
                      .worker_arguments = options.opencl_worker_arguments(ordinal)},
                     launcher, count, found);
    if (!started) return fail(started.error().status, "{}: {}", name, started.error().message);
  }
  return {};
}

}  // namespace

Result<Accelerators> discover_accelerators(const Options& options, launch::Launcher& launcher) {
  Accelerators found;
  discover_gpus(options, launcher, found);
  if (found.devices.size() + options.fpga_worker_arguments.size() > kMaxAccelerators)
    return fail(COTENANT_LIMIT, "a daemon has at most {} GPUs and FPGAs", kMaxAccelerators);
  for (std::size_t ordinal = 0; ordinal < options.fpga_worker_arguments.size(); ++ordinal) {
    const std::string name = fmt::format("fpga{}", ordinal);
    std::uint64_t count = 0;
    const auto started = start_device({.name = name,
                                       .info = {.kind = DeviceKind::fpga},
                                       .worker_arguments = options.fpga_worker_arguments[ordinal]},
                                      launcher, count, found);
    if (!started) return fail(started.error().status, "{}: {}", name, started.error().message);
  }
  CT_TRY(discover_opencl(options, launcher, found));
  return found;
}

}  // namespace ct::daemon
