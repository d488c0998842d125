// Verilator and the C++ compiler, at work in a private folder.
#pragma once

#include <string>
#include <vector>

#include "os/file.hpp"
#include "os/process.hpp"

namespace ct {
std::string_view slot_source(std::string_view name);  // a file of hw/slot, embedded by the build
}

namespace ct::fpga {

// Paths are relative to that folder.
class Toolchain {
 public:
  static Result<Toolchain> create();

  std::string path(std::string_view name) const { return folder_.path() + "/" + std::string(name); }

  // An error means that it could not be run.
  Result<os::Output> verilate(const std::vector<std::string>& arguments) const;

  // Compiles the harness with the model and the memory files in `model/`. Returns the shared
  // object.
  Result<std::string> compile_model(bool traces) const;

  // Verilator's own code, as object files. They are kept in the user's cache folder.
  Result<std::vector<std::string>> runtime_objects(bool traces) const;

 private:
  explicit Toolchain(os::TempFolder folder) : folder_(std::move(folder)) {}

  Result<std::string> compiler(const std::vector<std::string>& arguments) const;
  Result<void> compile(const std::string& stem, const std::string& source,
                       const std::vector<std::string>& flags) const;
  Result<std::string> cached_object(const std::string& stem, const std::string& source,
                                    const std::string& versions) const;

  os::TempFolder folder_;
  std::string headers_;  // Verilator's
};

}  // namespace ct::fpga
