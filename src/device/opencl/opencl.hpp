// OpenCL devices, through the system's loader, which is loaded at run time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.hpp"

namespace ct::opencl {

// "PLATFORM: DEVICE" for each device in which that contains `name_part`, in any letter case. The
// error says why there are none, and what to try.
Result<std::vector<std::string>> list_devices(std::string_view name_part);

// `ordinal` counts within that list. Slots are sub-devices where the device can be split into so
// many, and otherwise queues. With 0, there is one for each compute unit, up to 4.
Result<std::unique_ptr<Device>> open_device(std::string_view name_part, std::uint32_t ordinal,
                                            std::uint32_t slots);

// Builds the source that an image holds, for the first device in that list, and returns the
// vendor's binary. A compile error carries the compiler's log.
Result<std::string> compile(std::string_view image, std::string_view name_part);

}  // namespace ct::opencl
