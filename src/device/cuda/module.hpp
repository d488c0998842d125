// PTX that has been compiled for a card.
#pragma once

#include <memory>
#include <string>

#include "device/cuda/card.hpp"

namespace ct::cuda {

class Module {
 public:
  // PTX that the driver refuses is COTENANT_KERNEL_FAILED, with its compiler's log.
  static Result<std::shared_ptr<const Module>> load(const Card& card, const std::string& ptx);

  Module(const Card& card, ModuleHandle handle) : card_(card), handle_(handle) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  // Null if it has no such function. The driver puts code on the card when it is first asked for,
  // and may stall every slot to do so.
  Result<FunctionHandle> find(const std::string& symbol) const;

 private:
  const Card& card_;
  ModuleHandle handle_;
};

}  // namespace ct::cuda
