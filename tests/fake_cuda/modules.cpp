// Loading images, and running their kernels on the CPU.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "core/kernel_image.hpp"
#include "device/cuda/mover.hpp"
#include "kernels/builtin.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"
#include "tests/fake_cuda/fake.hpp"
#include "tests/fake_cuda/image.hpp"

namespace ct::cuda {

struct OpaqueFunction {
  cotenant_entry entry = nullptr;            // null for the mover
  std::vector<std::uint64_t> element_bytes;  // of each argument
};

struct OpaqueModule {
  os::Fd file;
  void* library = nullptr;
  std::map<std::string, OpaqueFunction> functions;

  std::string path() const { return fmt::format("/proc/self/fd/{}", file.get()); }
};

}  // namespace ct::cuda

namespace ct::fake_cuda {
namespace {

Result<void> open_shared_object(OpaqueModule& module, std::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    bytes += static_cast<char>(kHexDigits.find(hex[0]) * 16 + kHexDigits.find(hex[1]));
  }
  CT_ASSIGN(module.file, os::own(::memfd_create("fake-cuda", MFD_CLOEXEC), "create a memfd"));
  CT_TRY(os::write_all(module.file.get(), bytes));
  module.library = ::dlopen(module.path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module.library == nullptr) return fail(COTENANT_INVALID, "{}", ::dlerror());
  return {};
}

// An image without a shared object names built-in kernels.
Result<void> load(OpaqueModule& module, std::string_view image) {
  if (image == kMoverPtx) {
    module.functions[kMoverSymbol] = {};
    return {};
  }
  if (!image.starts_with(kImageHeader)) {
    return fail(COTENANT_INVALID, "the fake driver runs only images of its own, not real PTX");
  }
  if (const std::size_t at = image.find(kObjectMarker); at != std::string_view::npos) {
    CT_TRY(open_shared_object(module, image.substr(at + kObjectMarker.size())));
  }
  CT_ASSIGN(const auto declarations, find_declarations(image));
  for (const Declaration& declaration : declarations) {
    std::vector<std::uint64_t> sizes;
    for (const auto* list : {&declaration.signature.parameters, &declaration.scratch}) {
      for (const Parameter& parameter : *list) sizes.push_back(size_of(parameter.type));
    }
    const BuiltinKernel* builtin = find_builtin(declaration.name);
    const auto add = [&](const std::string& symbol, cotenant_entry BuiltinKernel::*field) {
      cotenant_entry entry = builtin != nullptr ? builtin->*field : nullptr;
      if (module.library != nullptr) {
        entry = reinterpret_cast<cotenant_entry>(::dlsym(module.library, symbol.c_str()));
      }
      if (entry != nullptr) module.functions[symbol] = {entry, sizes};
    };
    add(entry_symbol(declaration.name), &BuiltinKernel::entry);
    add(setup_symbol(declaration.name), &BuiltinKernel::setup);
  }
  return {};
}

void run_mover(const Move& move) {
  if ((move.to | move.from | move.copied_bytes | move.total_bytes) % kMoveUnit != 0 ||
      !is_addressable(move.to, move.total_bytes) || !is_addressable(move.from, move.copied_bytes)) {
    return raise_fault();
  }
  std::memcpy(pointer_to(move.to), pointer_to(move.from), move.copied_bytes);
  std::memset(pointer_to(move.to + move.copied_bytes), 0, move.total_bytes - move.copied_bytes);
}

// Backwards, since a card promises no order.
void run_groups(const OpaqueFunction& function, const cotenant_run& run, unsigned rows) {
  for (unsigned row = rows; row-- > 0 && fault() == kSuccess;) {
    std::int32_t status = 0;
    cotenant_group group{run.first + row, run.groups, &status};
    for (std::size_t i = 0; i < function.element_bytes.size(); ++i) {
      const cotenant_run_arg& arg = run.args[i];
      const Address address = arg.address + row * arg.stride;
      const std::uint64_t count = group.index + 1 == run.groups ? arg.last_count : arg.count;
      if (!is_addressable(address, count * function.element_bytes[i])) return raise_fault();
      group.args[i] = {pointer_to(address), count};
    }
    function.entry(&group);
    if (status == kFaultStatus) return raise_fault();
    if (status != 0) *run.status = status;
  }
}

template <typename Parameter>
std::optional<Parameter> parameter_of(void** extra) {
  if (extra == nullptr || reinterpret_cast<std::uintptr_t>(extra[0]) != kLaunchBuffer ||
      *static_cast<std::size_t*>(extra[3]) != sizeof(Parameter)) {
    return std::nullopt;
  }
  return *static_cast<Parameter*>(extra[1]);
}

}  // namespace

Code cuModuleLoadDataEx(ModuleHandle* handle, const void* image, unsigned count, int* options,
                        void** values) {
  if (usable() != kSuccess) return usable();
  if (count != 2 || options[0] != kJitErrorLog || options[1] != kJitErrorLogBytes) {
    return kInvalidValue;
  }
  *handle = new OpaqueModule;
  const auto loaded = load(**handle, static_cast<const char*>(image));
  if (loaded) return kSuccess;
  cuModuleUnload(*handle);
  auto* log = static_cast<char*>(values[0]);
  log[loaded.error().message.copy(log, reinterpret_cast<std::size_t>(values[1]) - 1)] = '\0';
  return kInvalidPtx;
}

Code cuModuleUnload(ModuleHandle module) {
  drain_all_streams();
  if (module->library != nullptr) ::dlclose(module->library);
  // The loader knows libraries by path. While this one stays loaded, its path must stay taken.
  if (module->file && ::dlopen(module->path().c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) {
    static std::mutex mutex;
    static std::vector<os::Fd> taken;
    const std::lock_guard lock(mutex);
    taken.push_back(std::move(module->file));
  }
  delete module;
  return usable();
}

Code cuModuleGetFunction(FunctionHandle* function, ModuleHandle module, const char* symbol) {
  const auto found = module->functions.find(symbol);
  if (found == module->functions.end()) return kSymbolNotFound;
  *function = &found->second;
  return usable();
}

// One thread serves a whole slot, so there is nothing to gain from more.
Code cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, FunctionHandle /*function*/,
                                                 int /*threads*/, std::size_t /*shared*/) {
  *blocks = 1;
  return usable();
}

Code cuLaunchKernel(FunctionHandle function, unsigned blocks, unsigned rows, unsigned /*layers*/,
                    unsigned threads, unsigned /*threads_y*/, unsigned /*threads_z*/,
                    unsigned /*shared*/, StreamHandle stream, void** /*parameters*/, void** extra) {
  if (blocks == 0 || rows == 0 || rows > 65535 || threads == 0 || threads > 1024) {
    return kInvalidValue;
  }
  if (function->entry == nullptr) {
    const auto move = parameter_of<Move>(extra);
    return move ? enqueue(stream, [move = *move] { run_mover(move); }) : kInvalidValue;
  }
  const auto run = parameter_of<cotenant_run>(extra);
  if (!run) return kInvalidValue;
  return enqueue(stream, [function, rows, run = *run] { run_groups(*function, run, rows); });
}

}  // namespace ct::fake_cuda
