#include "device/cuda/module.hpp"

#include <array>

#include "core/text.hpp"

namespace ct::cuda {

Result<std::shared_ptr<const Module>> Module::load(const Card& card, const std::string& ptx) {
  const Current current = card.enter();
  std::array<char, 4096> log{};
  std::array<int, 2> options{kJitErrorLog, kJitErrorLogBytes};
  // The driver takes the size in place of a pointer.
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  ModuleHandle handle = nullptr;
  const Code code =
      card.driver.module_load(&handle, ptx.c_str(), options.size(), options.data(), values.data());
  if (code == kSuccess) return std::make_shared<const Module>(card, handle);
  Error error = card.driver.error(code, "load the PTX", COTENANT_KERNEL_FAILED);
  if (log[0] != '\0') error.message += fmt::format("\n{}", trim(log.data()));
  return fail(std::move(error));
}

Module::~Module() {
  const Current current = card_.enter();
  card_.driver.module_unload(handle_);
}

Result<FunctionHandle> Module::find(const std::string& symbol) const {
  const Current current = card_.enter();
  FunctionHandle function = nullptr;
  const Code code = card_.driver.module_function(&function, handle_, symbol.c_str());
  if (code == kSymbolNotFound) return nullptr;
  CT_TRY(card_.driver.check(code, "load " + symbol, COTENANT_KERNEL_FAILED));
  return function;
}

}  // namespace ct::cuda
