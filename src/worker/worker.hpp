// A worker process: runs chunks on one device for the daemon that started it.
#pragma once

#include <cstdint>
#include <memory>

#include "device/device.hpp"

namespace ct::worker {

// Tells the daemon about the device, or why there is none, and serves until the daemon goes away.
// Expects the descriptors of wire/worker_area.hpp. Ends the process.
[[noreturn]] void run(const Result<std::unique_ptr<Device>>& device, std::uint32_t devices_of_kind);

}  // namespace ct::worker
