// The lowest layer of the FPGA driver, and all that differs between a board and a simulation.
//
// Any thread may call anything here, and each call is whole. Keeping a sequence of calls together
// is the driver's job. COTENANT_DEVICE_LOST means that the fabric must be opened again.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/ids.hpp"
#include "core/result.hpp"
#include "fpga/design.hpp"

namespace ct::fpga {

// A window of 32-bit registers, by byte offset.
class Window {
 public:
  virtual ~Window() = default;
  virtual Result<std::uint32_t> read(std::uint32_t offset) = 0;
  virtual Result<void> write(std::uint32_t offset, std::uint32_t value) = 0;
};

// The control window of contract.hpp, and its interrupt.
class Registers : public Window {
 public:
  // Rises when the ready bits may have changed.
  virtual std::uint64_t interrupts() = 0;

  // Returns once that differs from `seen`, or `timeout` of the fabric's time has passed, or sooner.
  virtual void await_interrupt(std::uint64_t seen, Nanos timeout) = 0;
};

// The data window. Each call is one transfer, and returns when it is complete.
class Dma {
 public:
  virtual ~Dma() = default;
  virtual Result<void> send(std::uint32_t offset, std::span<const std::uint32_t> words) = 0;
  virtual Result<void> receive(std::uint32_t offset, std::span<std::uint32_t> words) = 0;
};

class Reconfiguration {
 public:
  // A design that is checked and ready to go into one slot, any number of times.
  class Staged {
   public:
    virtual ~Staged() = default;
  };

  virtual ~Reconfiguration() = default;

  // Does not touch the fabric. Refuses a design with no image for the slot, or the wrong one.
  virtual Result<std::unique_ptr<Staged>> stage(const Design& design, SlotIndex slot) = 0;

  // Isolates the slot, programs it and connects it again; after a failure it stays isolated. Loads
  // wait for one another, while other slots work on. The banks then hold anything at all.
  virtual Result<void> load(SlotIndex slot, const Staged& staged) = 0;
};

// The network's end of the stream switch, where that is software.
class FramePort {
 public:
  virtual ~FramePort() = default;

  // Queues an Ethernet frame for the switch. False if the queue is full.
  virtual bool send(std::string_view frame) = 0;

  // The next frame from the switch, if one comes within `timeout` of the fabric's time.
  virtual std::optional<std::string> receive(Nanos timeout) = 0;
};

// What only a simulation can do.
class Faults {
 public:
  virtual ~Faults() = default;

  // Flips these bits of a word of the slot's memory when its next run ends.
  virtual void upset(SlotIndex slot, std::uint32_t word, std::uint32_t bits) = 0;

  // The slot's next run never ends, until it is reset or loaded again.
  virtual void hang(SlotIndex slot) = 0;
};

struct FabricInfo {
  std::string model;  // a simulation says that it is one
  bool simulated = false;
  double clock_hz = 100e6;
  Nanos hang_timeout = std::chrono::seconds(1);  // for one run, in the fabric's time
  std::string network_interface;                 // to be bridged to the FramePort; or empty
};

class Fabric {
 public:
  virtual ~Fabric() = default;

  virtual const FabricInfo& info() const = 0;
  virtual Registers& registers() = 0;
  virtual Dma& dma() = 0;
  virtual Reconfiguration& reconfiguration() = 0;

  // The fabric's time. In a simulation it passes only while some call is under way.
  virtual Nanos now() = 0;

  // Null where it has none. The monitor has its registers, and memories of power and of events.
  virtual Window* monitor_registers() { return nullptr; }
  virtual Window* monitor_power() { return nullptr; }
  virtual Window* monitor_events() { return nullptr; }
  virtual Window* stream_switch() { return nullptr; }
  virtual FramePort* network() { return nullptr; }
  virtual Faults* faults() { return nullptr; }
};

}  // namespace ct::fpga
