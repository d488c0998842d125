#include "device/cuda/compiler.hpp"

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "device/cuda/cuda.hpp"
#include "os/file.hpp"

namespace ct::cuda {
namespace {

Result<std::unique_ptr<Compiler>> choose_compiler() {
  if (auto nvrtc = find_nvrtc()) return nvrtc;
  if (auto nvcc = find_nvcc()) return nvcc;
  return fail(COTENANT_NOT_FOUND,
              "there is no CUDA compiler; install NVRTC 12 or 13 and set CUDA_HOME to its toolkit, "
              "or put nvcc in PATH");
}

}  // namespace

std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders{os::environment("CUDA_HOME"), os::environment("CUDA_PATH"),
                                   "/usr/local/cuda"};
  std::erase(folders, "");
  return folders;
}

int choose_capability(const std::vector<int>& known, int wanted) {
  if (known.empty()) return wanted;
  int chosen = std::ranges::min(known);
  for (const int capability : known) {
    if (capability <= wanted) chosen = std::max(chosen, capability);
  }
  return chosen;
}

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

tl::unexpected<Error> compile_error(const std::string& path, std::string_view log) {
  return fail(COTENANT_INVALID, "{} does not compile as CUDA:\n{}", path, trim(log));
}

Result<std::string> find_compiler() {
  CT_ASSIGN(const auto compiler, choose_compiler());
  return compiler->name();
}

Result<std::string> compile_to_ptx(std::string_view source, const std::string& path,
                                   int compute_capability) {
  CT_ASSIGN(const auto compiler, choose_compiler());
  return compiler->compile(source, path, compute_capability);
}

}  // namespace ct::cuda
