// Netpbm's grey images, binary (P5) and plain (P2).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::formats {

struct GreyImage {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::string pixels;  // a byte each, row by row; white is 255

  bool operator==(const GreyImage&) const = default;
};

// Of any Netpbm format, so that a colour image is refused and not taken for something else.
bool has_netpbm_magic(std::string_view bytes);

// A file may hold several images. Another white than 255 is scaled to it. Nothing is allocated for
// a size that the bytes do not bear out, or that `check_size` refuses.
using SizeCheck = Result<void> (*)(std::uint64_t width, std::uint64_t height);
Result<std::vector<GreyImage>> parse_pgm(std::string_view bytes, SizeCheck check_size = nullptr);

std::string to_pgm(const GreyImage& image);

}  // namespace ct::formats
