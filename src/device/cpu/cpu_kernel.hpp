// A CPU kernel's code and its slots' scratch memory.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "device/device.hpp"
#include "os/library.hpp"
#include "os/memory.hpp"

namespace ct::cpu {

class CpuKernel final : public LoadedKernel {
 public:
  static Result<std::unique_ptr<LoadedKernel>> load(const KernelImage& image, std::size_t slots);

  const Declaration& declaration() const override { return declaration_; }
  cotenant_entry entry() const { return entry_; }

  // Points the group's scratch arguments at the slot's memory, which the first call sets up. Only
  // the slot's own thread may call it, so the pages are near its core.
  Result<void> provide_scratch(SlotIndex slot, cotenant_group& group);

 private:
  Result<void> open_shared_object(const KernelImage& image);

  Declaration declaration_;
  std::optional<os::Library> library_;
  cotenant_entry entry_ = nullptr;
  cotenant_entry setup_ = nullptr;
  std::vector<std::vector<os::Mapping>> scratch_;  // by slot, then by parameter
};

}  // namespace ct::cpu
