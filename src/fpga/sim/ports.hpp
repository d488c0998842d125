// The simulated shell's ports, as the interfaces of fabric.hpp.
#pragma once

#include <string_view>

#include "fpga/fabric.hpp"
#include "fpga/sim/clockwork.hpp"

namespace ct::fpga {

inline constexpr Nanos kSimulatedCycle{10};

// One AXI master, which serves its callers in turn.
class SimulatedBus final : public Dma {
 public:
  SimulatedBus(Clockwork& clockwork, AxiMaster Circuit::*master)
      : clockwork_(clockwork), master_(master) {}

  Result<void> send(std::uint32_t offset, std::span<const std::uint32_t> words) override;
  Result<void> receive(std::uint32_t offset, std::span<std::uint32_t> words) override;

 private:
  Result<void> transfer(std::uint32_t offset, const std::function<void(AxiMaster&)>& begin);

  Clockwork& clockwork_;
  AxiMaster Circuit::*master_;
  FairMutex turn_;
};

// A part of a bus. Only the control window uses the interrupts.
class SimulatedWindow final : public Registers {
 public:
  SimulatedWindow(Clockwork& clockwork, SimulatedBus& bus, std::uint32_t base, std::uint32_t bytes)
      : clockwork_(clockwork), bus_(bus), base_(base), bytes_(bytes) {}

  Result<std::uint32_t> read(std::uint32_t offset) override;
  Result<void> write(std::uint32_t offset, std::uint32_t value) override;
  std::uint64_t interrupts() override { return clockwork_.interrupts(); }
  void await_interrupt(std::uint64_t seen, Nanos timeout) override;

 private:
  Clockwork& clockwork_;
  SimulatedBus& bus_;
  std::uint32_t base_;
  std::uint32_t bytes_;
};

class SimulatedNetwork final : public FramePort {
 public:
  explicit SimulatedNetwork(Clockwork& clockwork) : clockwork_(clockwork) {}

  bool send(std::string_view frame) override;
  std::optional<std::string> receive(Nanos timeout) override;

 private:
  Clockwork& clockwork_;
};

}  // namespace ct::fpga
