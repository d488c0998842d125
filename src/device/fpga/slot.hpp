// A slot of the FPGA as a worker's thread sees it.
#pragma once

#include <memory>

#include "device/fpga/residency.hpp"

namespace ct::fpga {

Result<std::unique_ptr<Slot>> open_slot(Residency& residency, SlotIndex index);

}  // namespace ct::fpga
