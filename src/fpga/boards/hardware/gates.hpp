// DFX decouplers and AXI shutdown managers, which cut off what is being loaded.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fpga/boards/hardware/transport.hpp"

namespace ct::fpga {

// `slot` chooses that slot's own gates, and none chooses those in front of all slots.
class Gates {
 public:
  using Whose = std::optional<SlotIndex>;

  static Result<Gates> open(const Board& board, const OpenWindow& open_window);

  bool has(Whose slot) const;
  Result<bool> any_is_closed(Whose slot);

  // Each returns once the gates have said so themselves.
  Result<void> isolate(Whose slot);
  Result<void> connect(Whose slot);

 private:
  struct Opened {
    Gate gate;
    std::unique_ptr<Window> registers;
  };

  Result<void> set(Opened& opened, bool closed) const;

  std::vector<Opened> gates_;  // in the order in which they close
  Nanos timeout_{};
};

}  // namespace ct::fpga
