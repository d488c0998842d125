// Finding GPUs without loading their driver: each one's shared worker says what it has opened.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/worker_process.hpp"

namespace ct::daemon {

struct Gpus {
  std::vector<DeviceEntry> devices;
  std::vector<std::shared_ptr<WorkerProcess>> workers;  // one for each, already running
  std::string problem;                                  // why one is missing; else empty
};

Gpus discover_gpus(const Options& options, launch::Launcher& launcher);

}  // namespace ct::daemon
