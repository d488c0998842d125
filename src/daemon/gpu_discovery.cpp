#include "daemon/gpu_discovery.hpp"

namespace ct::daemon {
namespace {

// The first start on a machine compiles the built-in kernels.
constexpr Nanos kStartTimeout = std::chrono::seconds(120);

// A DeviceMask has a bit for each, and for the CPU.
constexpr std::uint64_t kMaxGpus = 63;

}  // namespace

Gpus discover_gpus(const Options& options, launch::Launcher& launcher) {
  Gpus found;
  if (!options.gpu_worker_arguments) {
    found.problem = "the daemon was started with --no-gpu";
    return found;
  }
  std::uint64_t count = 1;
  for (std::uint32_t ordinal = 0; ordinal < std::min(count, kMaxGpus); ++ordinal) {
    DeviceEntry device{.name = fmt::format("gpu{}", ordinal),
                       .info = {.kind = DeviceKind::cuda},
                       .worker_arguments = options.gpu_worker_arguments(ordinal)};
    auto worker = WorkerProcess::start(launcher, device, nullptr);
    const auto ready = worker.and_then([&](const std::shared_ptr<WorkerProcess>& started) {
      return started->await_ready(kStartTimeout, device.info, count);
    });
    if (ready) {
      found.devices.push_back(std::move(device));
      found.workers.push_back(std::move(*worker));
      continue;
    }
    found.problem = ready.error().message;
  }
  return found;
}

}  // namespace ct::daemon
