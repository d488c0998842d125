// How a bitstream gets into the FPGA. Isolating the slot is the caller's job.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "fpga/boards/hardware/transport.hpp"

namespace ct::fpga {

// A bitstream that has been checked.
struct Loadable {
  std::string words;              // in the swapped order
  std::optional<SlotIndex> slot;  // none for the static design
  bool encrypted = false;
};

class Loader {
 public:
  // Loads it, and succeeds only once that has been read back. For one thread at a time, while the
  // loader lives.
  using Program = std::function<Result<void>()>;

  virtual ~Loader() = default;

  // Does not touch the fabric. For any thread.
  virtual Result<Program> prepare(Loadable loadable) = 0;
};

// Each first removes what an earlier process left, so the board's lock must be held.
Result<std::unique_ptr<Loader>> open_manager_loader(const Host& host, const Board& board);
Result<std::unique_ptr<Loader>> open_overlay_loader(const Host& host, const Board& board);

Result<std::unique_ptr<Loader>> open_hbicap_loader(const Host& host, const Board& board,
                                                   const OpenWindow& open_window);

}  // namespace ct::fpga
