#include "device/fpga/fpga.hpp"

namespace ct::fpga {

Result<std::unique_ptr<Device>> open_device(std::shared_ptr<Fabric>) {
  return fail(COTENANT_NOT_FOUND, "not written yet");
}

}  // namespace ct::fpga
