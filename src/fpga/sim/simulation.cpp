#include "fpga/sim/simulation.hpp"

namespace ct::fpga {

Result<std::unique_ptr<Fabric>> open_simulation(const SimulationSettings&) {
  return fail(COTENANT_NOT_FOUND, "not written yet");
}

}  // namespace ct::fpga
