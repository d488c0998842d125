// The two ways to turn CUDA source into PTX. compile_to_ptx prefers NVRTC, which starts faster and
// needs no host compiler.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::cuda {

class Compiler {
 public:
  virtual ~Compiler() = default;

  virtual std::string name() const = 0;

  // As compile_to_ptx.
  virtual Result<std::string> compile(std::string_view source, const std::string& path,
                                      int compute_capability) const = 0;
};

// Null where there is none.
std::unique_ptr<Compiler> find_nvrtc();
std::unique_ptr<Compiler> find_nvcc();

// Shared by both.

// Where a toolkit may be: $CUDA_HOME, $CUDA_PATH and /usr/local/cuda.
std::vector<std::string> toolkit_folders();

// Of the capabilities that a compiler knows, the newest whose PTX runs on `wanted`, or the oldest.
int choose_capability(const std::vector<int>& known, int wanted);

std::string folder_of(const std::string& path);
tl::unexpected<Error> compile_error(const std::string& path, std::string_view log);

}  // namespace ct::cuda
