// Questions that only a device itself can answer, as in Device::answer.
#pragma once

#include <span>
#include <string_view>

#include "daemon/worker_pool.hpp"

namespace ct::daemon {

struct Node;

// For a client's AskDevice.
Result<void> check_may_ask(const Node& node, const Identity& client, DeviceIndex device,
                           std::string_view request);

// Asks its shared worker, which is started if need be. There are at most 16 kernels, which must be
// approved. `answered` may be called at once.
void ask_device(WorkerPool& workers, DeviceIndex device, std::string_view request,
                std::span<const Kernel* const> kernels, WorkerProcess::Answered answered);

}  // namespace ct::daemon
