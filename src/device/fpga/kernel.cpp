#include "device/fpga/kernel.hpp"

#include "core/text.hpp"
#include "fpga/verilog/builtin.hpp"

namespace ct::fpga {

Result<const Reconfiguration::Staged*> Program::staged_for(SlotIndex slot) {
  const std::lock_guard lock(mutex_);
  if (!staged_.at(slot)) {
    CT_ASSIGN(staged_[slot], reconfiguration_.stage(design_, slot));
  }
  return staged_[slot].get();
}

Result<std::unique_ptr<LoadedKernel>> KernelLoader::load(const KernelImage& image,
                                                         std::uint32_t slots) {
  CT_ASSIGN(std::shared_ptr<Program> program,
            image.code.empty() ? builtin(image.name) : from_code(image));
  CT_ASSIGN(Declaration declaration, declaration_of(program->design()));
  // Starts where it has a bitstream, so that the error is about that one and not about a gap.
  const auto& bitstreams = program->design().bitstreams;
  const SlotIndex first = bitstreams.empty() ? 0 : bitstreams.begin()->first % slots;
  auto staged = program->staged_for(first);
  for (SlotIndex slot = 0; slot < slots && !staged; ++slot) {
    if (slot == first) continue;
    if (auto other = program->staged_for(slot)) staged = other;
  }
  CT_TRY(staged);
  return std::make_unique<FpgaKernel>(std::move(program), std::move(declaration));
}

Result<std::shared_ptr<Program>> KernelLoader::builtin(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = builtins_.find(name); known != builtins_.end()) return known->second;
  CT_ASSIGN(Design design, builtin_design(name));
  return builtins_[name] = std::make_shared<Program>(std::move(design), reconfiguration_);
}

Result<std::shared_ptr<Program>> KernelLoader::from_code(const KernelImage& image) {
  CT_ASSIGN(Design design, parse_image(image.code));
  if (design.name != image.name) {
    return fail(COTENANT_NOT_FOUND, "the FPGA image holds kernel '{}', not '{}'", design.name,
                printable(image.name));
  }
  return std::make_shared<Program>(std::move(design), reconfiguration_);
}

}  // namespace ct::fpga
