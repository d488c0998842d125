#include <dlfcn.h>

#include <cstring>
#include <optional>

#include "device/cuda/compiler.hpp"
#include "device/cuda/driver.hpp"
#include "kernels/builtin.hpp"
#include "os/file.hpp"

namespace ct::cuda {
namespace {

using ProgramHandle = struct OpaqueProgram*;
using Texts = const char* const*;

struct Api {
  int (*version)(int*, int*);
  int (*capability_count)(int*);
  int (*capabilities)(int*);
  int (*create)(ProgramHandle*, const char*, const char*, int, Texts, Texts);
  int (*destroy)(ProgramHandle*);
  int (*compile)(ProgramHandle, int, Texts);
  int (*log_size)(ProgramHandle, std::size_t*);
  int (*log)(ProgramHandle, char*);
  int (*ptx_size)(ProgramHandle, std::size_t*);
  int (*ptx)(ProgramHandle, char*);
};

// It stays loaded: it is large, and registers exit handlers.
void* open_library(const std::string& path) {
  return ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

std::optional<Api> open_api(const std::string& path) {
  void* library = open_library(path);
  if (library == nullptr) return std::nullopt;
  const auto find = [&]<typename Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(::dlsym(library, symbol));
    return function != nullptr;
  };
  Api api{};
  const bool complete =
      find(api.version, "nvrtcVersion") &&
      find(api.capability_count, "nvrtcGetNumSupportedArchs") &&
      find(api.capabilities, "nvrtcGetSupportedArchs") && find(api.create, "nvrtcCreateProgram") &&
      find(api.destroy, "nvrtcDestroyProgram") && find(api.compile, "nvrtcCompileProgram") &&
      find(api.log_size, "nvrtcGetProgramLogSize") && find(api.log, "nvrtcGetProgramLog") &&
      find(api.ptx_size, "nvrtcGetPTXSize") && find(api.ptx, "nvrtcGetPTX");
  return complete ? std::optional(api) : std::nullopt;
}

class Nvrtc final : public Compiler {
 public:
  explicit Nvrtc(const Api& api) : api_(api) {}

  std::string version() const {
    int major = 0;
    int minor = 0;
    api_.version(&major, &minor);
    return fmt::format("{}.{}", major, minor);
  }
  std::string name() const override { return "NVRTC " + version(); }

  Result<std::string> compile(std::string_view source, const std::string& path,
                              int compute_capability) const override {
    const std::string header(kernel_header());
    const char* header_text = header.c_str();
    const char* header_name = "cotenant/kernel.h";
    ProgramHandle program = nullptr;
    if (const int code = api_.create(&program, std::string(source).c_str(), path.c_str(), 1,
                                     &header_text, &header_name)) {
      return fail(COTENANT_SYSTEM, "{} failed to start, with error {}", name(), code);
    }
    const std::unique_ptr<ProgramHandle, decltype(api_.destroy)> owner(&program, api_.destroy);

    const std::vector<std::string> options = options_for(path, compute_capability);
    std::vector<const char*> pointers;
    pointers.reserve(options.size());
    for (const std::string& option : options) pointers.push_back(option.c_str());
    if (api_.compile(program, static_cast<int>(pointers.size()), pointers.data()) != 0) {
      return compile_error(path, read(program, api_.log_size, api_.log));
    }
    return read(program, api_.ptx_size, api_.ptx);
  }

 private:
  std::vector<std::string> options_for(const std::string& path, int compute_capability) const {
    int count = 0;
    api_.capability_count(&count);
    std::vector<int> known(static_cast<std::size_t>(count));
    api_.capabilities(known.data());
    std::vector<std::string> options{
        "--std=c++20", "--include-path=" + folder_of(path),
        fmt::format("--gpu-architecture=compute_{}", choose_capability(known, compute_capability))};
    // For headers such as <cuda_fp16.h>, which nvcc finds by itself.
    for (const std::string& toolkit : toolkit_folders()) {
      options.push_back("--include-path=" + toolkit + "/include");
      options.push_back("--include-path=" + toolkit + "/include/cccl");
    }
    return options;
  }

  static std::string read(ProgramHandle program, decltype(Api::log_size) measure,
                          decltype(Api::log) copy) {
    std::size_t bytes = 0;
    measure(program, &bytes);
    std::string text(bytes, '\0');
    copy(program, text.data());
    text.resize(std::strlen(text.c_str()));
    return text;
  }

  Api api_;
};

}  // namespace

std::unique_ptr<Compiler> find_nvrtc() {
  // A replacement for the driver may bring the compiler that suits it.
  if (const std::string driver = os::environment(kDriverVariable); !driver.empty()) {
    if (const auto api = open_api(driver)) return std::make_unique<Nvrtc>(*api);
  }
  // A toolkit that the user names comes before the loader's own search.
  std::vector<std::string> prefixes;
  for (const std::string& toolkit : toolkit_folders()) {
    prefixes.push_back(toolkit + "/lib64/");
    prefixes.push_back(toolkit + "/lib/");
  }
  prefixes.emplace_back();
  for (const std::string& prefix : prefixes) {
    for (const char* soname : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
      const auto api = open_api(prefix + soname);
      if (!api) continue;
      auto nvrtc = std::make_unique<Nvrtc>(*api);
      // NVRTC asks for this by its bare name, which outside the loader's path finds it only if it
      // is loaded already.
      open_library(prefix + "libnvrtc-builtins.so." + nvrtc->version());
      return nvrtc;
    }
  }
  return nullptr;
}

}  // namespace ct::cuda
