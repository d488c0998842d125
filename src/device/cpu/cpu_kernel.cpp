#include "device/cpu/cpu_kernel.hpp"

#include <elf.h>

#include <cstring>

#include "kernels/builtin.hpp"

namespace ct::cpu {
namespace {

// The loader would only say that it finds no such file.
Result<void> check_processor(std::string_view code) {
  if (code.size() < sizeof(Elf32_Ehdr) || !code.starts_with(ELFMAG)) return {};
  std::uint16_t theirs = 0;
  std::memcpy(&theirs, &code[offsetof(Elf32_Ehdr, e_machine)], sizeof theirs);
  Dl_info program{};
  if (::dladdr(reinterpret_cast<void*>(&check_processor), &program) == 0) return {};
  const std::uint16_t own = static_cast<const Elf32_Ehdr*>(program.dli_fbase)->e_machine;
  if (theirs == own) return {};
  const auto name_of = [](std::uint16_t machine) {
    return machine == EM_X86_64    ? "x86-64"
           : machine == EM_AARCH64 ? "aarch64"
           : machine == EM_ARM     ? "32-bit ARM"
                                   : "another processor";
  };
  return fail(COTENANT_KERNEL_FAILED,
              "its shared object was built for {}, and cotenant here for {}; add its source "
              "instead, or build it with a cross compiler",
              name_of(theirs), name_of(own));
}

}  // namespace

Result<std::unique_ptr<LoadedKernel>> CpuKernel::load(const KernelImage& image, std::size_t slots) {
  auto kernel = std::make_unique<CpuKernel>();
  kernel->scratch_.resize(slots);
  if (!image.code.empty()) {
    CT_ASSIGN(kernel->declaration_, find_declaration(image.code, image.name));
    CT_TRY(kernel->open_shared_object(image));
    return kernel;
  }
  const BuiltinKernel* builtin = find_builtin(image.name);
  if (builtin == nullptr) return fail(COTENANT_NOT_FOUND, "no built-in kernel '{}'", image.name);
  CT_ASSIGN(kernel->declaration_, find_declaration(builtin->declaration, image.name));
  kernel->entry_ = builtin->entry;
  kernel->setup_ = builtin->setup;
  return kernel;
}

Result<void> CpuKernel::open_shared_object(const KernelImage& image) {
  CT_TRY(check_processor(image.code));
  auto library = os::Library::open_copy(image.name, image.code);
  if (!library) {
    if (library.error().status != COTENANT_KERNEL_FAILED) return fail(library.error());
    return fail(COTENANT_KERNEL_FAILED,
                "its shared object does not load ({}); link it with all that it needs, and add it "
                "again",
                library.error().message);
  }
  library_ = std::move(*library);
  entry_ = library_->find<cotenant_entry>(entry_symbol(image.name));
  setup_ = library_->find<cotenant_entry>(setup_symbol(image.name));
  if (entry_ == nullptr) {
    return fail(COTENANT_KERNEL_FAILED, "its shared object does not export {}; leave that visible",
                entry_symbol(image.name));
  }
  return {};
}

Result<void> CpuKernel::provide_scratch(SlotIndex slot, cotenant_group& group) {
  const std::vector<Parameter>& parameters = declaration_.scratch;
  if (parameters.empty()) return {};
  // Put back only when it is set up, so that a failure is tried afresh.
  std::vector<os::Mapping> memory = std::exchange(scratch_[slot], {});
  const bool fresh = memory.empty();
  cotenant_group setup_group{.groups = 1, .status = group.status};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (fresh) {
      CT_ASSIGN(memory.emplace_back(), os::Mapping::anonymous(parameters[i].row_bytes()));
    }
    const std::size_t position = declaration_.signature.parameters.size() + i;
    group.args[position] = {memory[i].bytes().data(), parameters[i].row_elements};
    setup_group.args[position] = group.args[position];
  }
  if (fresh && setup_ != nullptr) setup_(&setup_group);
  if (*group.status != 0) {
    return fail(COTENANT_KERNEL_FAILED, "its setup failed with code {}", *group.status);
  }
  scratch_[slot] = std::move(memory);
  return {};
}

}  // namespace ct::cpu
