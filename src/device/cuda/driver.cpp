#include "device/cuda/driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "device/cuda/cuda.hpp"
#include "os/file.hpp"

namespace ct::cuda {
namespace {

// After these the driver fails every call of the process: faults of a kernel (700, 702, 709, 710,
// 714 to 719, 721), of the hardware (214, 220, 226, 911), of an MPS server (806, 807, 810), and
// its own (4, 999).
constexpr std::array kStickyCodes{4,   214, 220, 226, 700, 702, 709, 710, 714, 715,
                                  716, 717, 718, 719, 721, 806, 807, 810, 911, 999};

Result<Driver> open_driver(const std::string& path) {
  // The driver's threads outlive any use of it, so it is never closed.
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) {
    return fail(COTENANT_NOT_FOUND,
                "there is no NVIDIA driver ({}); install one, or start the container with its GPUs",
                ::dlerror());
  }
  Driver driver;
  const auto find = [&]<typename Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(::dlsym(library, symbol));
    return function != nullptr;
  };
  const char* missing = nullptr;
#define CT_CUDA_FIND(member, symbol, parameters) \
  if (!find(driver.member, #symbol)) missing = #symbol;
  CT_CUDA_REQUIRED(CT_CUDA_FIND)
  if (missing != nullptr) {
    return fail(COTENANT_VERSION, "{} lacks {}; install a driver for CUDA 12.5 or later", path,
                missing);
  }
  CT_CUDA_GREEN(CT_CUDA_FIND)
#undef CT_CUDA_FIND
  driver.has_green_contexts = missing == nullptr;

  // Streams share 8 hardware queues by default, and two slots on one queue wait for each other.
  ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  const Code code = driver.init(0);
  if (code == kSuccess) return driver;
  return fail(COTENANT_NOT_FOUND, "{}; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
              driver.error(code, "start the NVIDIA driver", COTENANT_NOT_FOUND).message);
}

}  // namespace

Error Driver::error(Code code, std::string_view action, cotenant_status otherwise) const {
  const char* name = nullptr;
  const char* text = nullptr;
  error_name(code, &name);
  error_text(code, &text);
  const std::string cause = name != nullptr && text != nullptr ? fmt::format("{} ({})", name, text)
                                                               : fmt::format("CUDA error {}", code);
  if (std::ranges::find(kStickyCodes, code) != kStickyCodes.end()) {
    return {COTENANT_DEVICE_LOST, "the GPU faulted: " + cause};
  }
  if (code == kOutOfMemory) {
    return {COTENANT_LIMIT,
            fmt::format("cannot {}: {}; free buffers that stay on the GPU, or use smaller groups",
                        action, cause)};
  }
  return {otherwise, fmt::format("cannot {}: {}", action, cause)};
}

Result<const Driver*> load_driver() {
  static std::mutex mutex;
  static std::map<std::string, Driver> drivers;
  const std::lock_guard lock(mutex);
  std::string path = os::environment(kDriverVariable);
  if (path.empty()) path = "libcuda.so.1";
  if (!drivers.contains(path)) {
    CT_ASSIGN(drivers[path], open_driver(path));
  }
  return &drivers[path];
}

Result<int> count_devices() {
  CT_ASSIGN(const Driver* driver, load_driver());
  int count = 0;
  CT_TRY(driver->check(driver->device_count(&count), "count the GPUs"));
  if (count > 0) return count;
  return fail(COTENANT_NOT_FOUND,
              "the NVIDIA driver offers no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
}

}  // namespace ct::cuda
