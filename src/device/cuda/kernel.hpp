// A loaded kernel and its scratch memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "device/cuda/module.hpp"
#include "device/device.hpp"

namespace ct::cuda {

// A kernel's entry points, which any number of loaded kernels may share.
struct Program {
  static Result<Program> find(const Card& card, std::shared_ptr<const Module> module,
                              Declaration declaration);

  std::shared_ptr<const Module> module;
  Declaration declaration;
  FunctionHandle entry = nullptr;
  FunctionHandle setup = nullptr;  // may be null
  std::uint32_t blocks_per_sm = 1;
};

// One slot's scratch arguments of one kernel.
class Scratch {
 public:
  // Allocates, zeroes and sets them up, and waits for that. `status` holds a word for
  // COTENANT_FAIL.
  static Result<Scratch> create(const Card& card, const Program& program, StreamHandle stream,
                                const Allocation& status);

  // Sets the scratch arguments of `run`.
  void describe(cotenant_run& run) const;

  // Queue the copies that come before and after every group.
  Result<void> copy_up(const Driver& driver, StreamHandle stream) const;
  Result<void> copy_down(const Driver& driver, StreamHandle stream) const;

 private:
  struct Part {
    Access access;
    std::uint64_t count;
    Allocation memory;
    Allocation twin;  // empty for plain scratch
  };

  Result<void> set_up(const Driver& driver, const Program& program, StreamHandle stream,
                      const Allocation& status) const;

  std::size_t first_position_ = 0;
  std::vector<Part> parts_;
};

class GpuKernel final : public LoadedKernel {
 public:
  GpuKernel(Program program, std::uint32_t slots) : program_(std::move(program)), scratch_(slots) {}

  const Declaration& declaration() const override { return program_.declaration; }
  const Program& program() const { return program_; }

  // Empty until the slot first binds this kernel. Only that slot's thread may touch it.
  std::optional<Scratch>& scratch(SlotIndex slot) { return scratch_[slot]; }

 private:
  Program program_;
  std::vector<std::optional<Scratch>> scratch_;
};

// The word at the start of a pinned allocation, as the host and as a kernel address it.
inline std::int32_t& status_on_host(const Allocation& status) {
  return *reinterpret_cast<std::int32_t*>(status.host());
}
inline std::int32_t* status_on_card(const Allocation& status) {
  return reinterpret_cast<std::int32_t*>(status.address());
}

}  // namespace ct::cuda
