// A kernel on the FPGA: its design, ready for any slot, and its scratch.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/device.hpp"
#include "fpga/contract.hpp"
#include "fpga/fabric.hpp"

namespace ct::fpga {

using Words = std::vector<std::uint32_t>;

// What a slot can hold. Kernels that share one may follow each other in a slot without a load.
class Program {
 public:
  Program(Design design, Reconfiguration& reconfiguration)
      : design_(std::move(design)), reconfiguration_(reconfiguration) {}

  const Design& design() const { return design_; }

  // Stages it the first time. The result lives as long as this does.
  Result<const Reconfiguration::Staged*> staged_for(SlotIndex slot);

 private:
  Design design_;
  Reconfiguration& reconfiguration_;
  std::mutex mutex_;
  std::array<std::unique_ptr<Reconfiguration::Staged>, kMaxFabricSlots> staged_;
};

class FpgaKernel final : public LoadedKernel {
 public:
  FpgaKernel(std::shared_ptr<Program> program, Declaration declaration)
      : program_(std::move(program)), declaration_(std::move(declaration)) {}

  const Declaration& declaration() const override { return declaration_; }
  const std::shared_ptr<Program>& program() const { return program_; }

  // Its scratch banks as the slot's latest chunk left them; empty until they are set up. Only
  // whoever holds the slot may use them.
  Words& scratch(SlotIndex slot) { return scratch_.at(slot); }

 private:
  std::shared_ptr<Program> program_;
  Declaration declaration_;
  std::array<Words, kMaxFabricSlots> scratch_;
};

inline const std::shared_ptr<Program>& program_of(LoadedKernel& kernel) {
  return static_cast<FpgaKernel&>(kernel).program();
}

// No scrub reaches a design's flip-flops or private RAM, so each load of a user's image is a
// Program of its own. Built-in designs keep nothing there from one run to the next, and are shared.
class KernelLoader {
 public:
  explicit KernelLoader(Reconfiguration& reconfiguration) : reconfiguration_(reconfiguration) {}

  // Refuses a design that fits none of the first `slots` slots.
  Result<std::unique_ptr<LoadedKernel>> load(const KernelImage& image, std::uint32_t slots);

 private:
  Result<std::shared_ptr<Program>> builtin(const std::string& name);
  Result<std::shared_ptr<Program>> from_code(const KernelImage& image);

  Reconfiguration& reconfiguration_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Program>> builtins_;
};

}  // namespace ct::fpga
