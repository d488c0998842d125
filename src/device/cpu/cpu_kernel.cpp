#include "device/cpu/cpu_kernel.hpp"

#include <sys/mman.h>

#include <atomic>
#include <cfenv>

#include "kernels/builtin.hpp"
#include "os/file.hpp"

namespace ct::cpu {
namespace {

// The loader reuses a library whose path it has seen, and descriptor numbers come round again. So
// each load spells its path in a new way, with "/" and "/." standing for the bits of a counter.
std::string unique_path_of(const os::Fd& file) {
  static std::atomic<std::uint64_t> loads{0};
  std::string path = "/proc/self/fd";
  for (std::uint64_t bits = ++loads; bits != 0; bits >>= 1U) path += (bits & 1U) != 0 ? "/." : "/";
  return fmt::format("{}/{}", path, file.get());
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
  CT_ASSIGN(const os::Fd file,
            os::own(::memfd_create(image.name.c_str(), MFD_CLOEXEC), "hold a kernel's code"));
  CT_TRY(os::write_all(file.get(), image.code));
  const std::string path = unique_path_of(file);
  // Code built with -ffast-math changes its loading thread's arithmetic, for other kernels too.
  std::fenv_t arithmetic;
  std::fegetenv(&arithmetic);
  auto library = os::Library::open(path);
  std::fesetenv(&arithmetic);
  if (!library) {
    std::string_view reason = library.error().message;
    if (reason.starts_with(path + ": ")) reason.remove_prefix(path.size() + 2);
    return fail(COTENANT_KERNEL_FAILED,
                "its shared object does not load ({}); link it with all that it needs, and add it "
                "again",
                reason);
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
