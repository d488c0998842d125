// How a board's registers, interrupt and data window are reached. Offsets and lengths have been
// checked by the time they come here.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "fpga/boards/hardware/board.hpp"
#include "fpga/boards/hardware/host.hpp"
#include "fpga/fabric.hpp"

namespace ct::fpga {

// Moves words to and from an address on the bus, for one thread at a time.
class Mover {
 public:
  virtual ~Mover() = default;

  // In one call.
  virtual std::size_t most_words() const = 0;

  virtual Result<void> send(std::uint64_t address, std::span<const std::uint32_t> words) = 0;
  virtual Result<void> receive(std::uint64_t address, std::span<std::uint32_t> words) = 0;
};

using OpenWindow = std::function<Result<std::unique_ptr<Window>>(const AddressRange&)>;

// Waits for the interrupt, for that long at most, and makes ready for the next. False if there is
// none to wait for. For one thread at a time.
using AwaitInterrupt = std::function<bool(Nanos timeout)>;

// Opening one touches nothing in the FPGA.
struct Transport {
  std::string description;
  std::unique_ptr<Window> control;
  OpenWindow open_window;  // for any other
  std::unique_ptr<Mover> mover;
  AwaitInterrupt await_interrupt;  // or empty
};

// Registers that begin `skipped` bytes into a mapping.
class MappedWindow final : public Window {
 public:
  MappedWindow(std::unique_ptr<MappedRegion> region, std::size_t skipped)
      : region_(std::move(region)), skipped_(skipped) {}

  Result<std::uint32_t> read(std::uint32_t offset) override {
    return region_->load(skipped_ + offset);
  }
  Result<void> write(std::uint32_t offset, std::uint32_t value) override {
    region_->store(skipped_ + offset, value);
    return {};
  }

 private:
  std::unique_ptr<MappedRegion> region_;
  std::size_t skipped_;
};

// What a read gives where nothing answers.
inline constexpr std::uint32_t kNoAnswer = 0xFFFFFFFF;

// For a register that never has all its bits set.
inline Result<std::uint32_t> read_answering(Window& window, std::uint32_t offset,
                                            const AddressRange& range) {
  CT_ASSIGN(const std::uint32_t value, window.read(offset));
  if (value != kNoAnswer) return value;
  return fail(COTENANT_DEVICE_LOST,
              "{} at {:#x} does not answer; check the address, the static design and the link",
              range.name, range.address);
}

}  // namespace ct::fpga
