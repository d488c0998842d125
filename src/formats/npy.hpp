// NumPy's .npy files.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/signature.hpp"

namespace ct::formats {

using Shape = std::vector<std::uint64_t>;

struct Array {
  ElementType type = ElementType::u8;  // bool is read as u8, and float16 as f32
  Shape shape;                         // empty for a single number
  std::string data;                    // in native byte order and C order
};

bool has_npy_magic(std::string_view bytes);

// Versions 1 to 3. Nothing is allocated for a shape that the bytes do not bear out.
Result<Array> parse_npy(std::string_view bytes);

// What stands before native data in C order.
std::string npy_header(ElementType type, std::span<const std::uint64_t> shape);

// Such as "float32".
std::string numpy_name(ElementType type);

// Such as "(3, 4)" or "(5,)".
std::string format_shape(std::span<const std::uint64_t> shape);

}  // namespace ct::formats
