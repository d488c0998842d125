// Device tree overlays that load a bitstream into an fpga-region.
#pragma once

#include <string>

#include "fpga/boards/hardware/loader.hpp"

namespace ct::fpga {

// The folder in configfs.
Result<std::string> find_overlay_folder(const Host& host);

// Whether the running device tree has that node.
Result<void> check_region(const Host& host, const std::string& region);

// A .dtbo, as dtc would make it.
std::string make_overlay(const std::string& region, const std::string& firmware_name,
                         const Loadable& loadable);

}  // namespace ct::fpga
