// Slots of an FPGA with the register contract of ARTICo³, on a board or in simulation.
#pragma once

#include <memory>

#include "device/device.hpp"
#include "fpga/fabric.hpp"

namespace ct::fpga {

Result<std::unique_ptr<Device>> open_device(std::shared_ptr<Fabric> fabric);

}  // namespace ct::fpga
