// A kernel's code, and the declarations that can be read from it without running it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/platform.hpp"
#include "core/result.hpp"
#include "core/signature.hpp"

namespace ct {

inline constexpr std::size_t kMaxImageBytes = std::size_t{64} << 20U;
inline constexpr std::size_t kMaxNameLength = 64;

inline constexpr std::size_t kMaxLabelLength = 31;  // of a variant

// How images begin. Their version follows, then more lines of header, and an empty one.
inline constexpr std::string_view kFpgaImageMarker = "cotenant-fpga/";
inline constexpr std::string_view kOpenClImageMarker = "cotenant-opencl/";

struct KernelImage {
  std::string name;
  std::string code;  // a shared object, PTX or an image; empty for a built-in kernel
};

// What COTENANT_KERNEL says about one variant.
struct Declaration {
  std::string name;
  std::uint32_t blocks = 1;     // to a group, on a GPU
  std::uint32_t threads = 256;  // to a block
  Signature signature;
  std::vector<Parameter> scratch;
};

// The kind of device whose code this is.
Result<DeviceKind> kind_of_code(std::string_view code);

// Every declaration in `code`. None at all, or one of another ABI version, is an error.
Result<std::vector<Declaration>> find_declarations(std::string_view code);
Result<Declaration> find_declaration(std::string_view code, std::string_view name);

// The symbols of a kernel's two entry points.
inline std::string entry_symbol(std::string_view name) {
  return "cotenant_kernel_" + std::string(name);
}
inline std::string setup_symbol(std::string_view name) {
  return "cotenant_setup_" + std::string(name);
}

}  // namespace ct
