// Loads designs on a board: checks them, and isolates the slot while the loader works.
#pragma once

#include <mutex>

#include "fpga/boards/hardware/gates.hpp"
#include "fpga/boards/hardware/loader.hpp"
#include "fpga/boards/hardware/traffic.hpp"

namespace ct::fpga {

// The file that the board names as `static`, checked.
Result<Loadable> read_static_bitstream(const Board& board);

class Reconfigurer final : public Reconfiguration {
 public:
  Reconfigurer(std::string part, std::uint32_t slots, std::unique_ptr<Loader> loader, Gates gates,
               Traffic& traffic)
      : part_(std::move(part)),
        slots_(slots),
        loader_(std::move(loader)),
        gates_(std::move(gates)),
        traffic_(traffic) {}

  Result<std::unique_ptr<Staged>> stage(const Design& design, SlotIndex slot) override;
  Result<void> load(SlotIndex slot, const Staged& staged) override;

 private:
  Result<void> load_behind_own_gates(SlotIndex slot, const Loader::Program& program);
  Result<void> load_behind_shared_gates(SlotIndex slot, const Loader::Program& program);

  std::string part_;
  std::uint32_t slots_;
  std::unique_ptr<Loader> loader_;
  Gates gates_;
  Traffic& traffic_;
  std::mutex loading_;
};

}  // namespace ct::fpga
