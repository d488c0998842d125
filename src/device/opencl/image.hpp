// What carries OpenCL kernels: the line "cotenant-opencl/1 source" or "cotenant-opencl/1 binary", a
// declaration of each kernel on a line of its own, an empty line, and then the source or binary.
#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"

namespace ct::opencl {

struct Image {
  bool is_binary = false;
  std::string_view payload;
};

// The declarations are read from `source` as text, so their parameter lists must be string
// literals. With a `binary` that a vendor's tool made from it, the image holds that instead.
Result<std::string> make_image(std::string_view source, std::string_view binary = {});

Result<Image> parse_image(std::string_view image);

// A line ends in LF, CRLF or CR, as for a compiler.
std::string_view take_line(std::string_view& source);

}  // namespace ct::opencl
