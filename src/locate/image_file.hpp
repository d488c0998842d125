// PGM, PNG and JPEG files as grey images, told apart by their content.
#pragma once

#include <string>
#include <string_view>

#include "formats/pgm.hpp"

namespace ct::locate {

using formats::GreyImage;

inline constexpr std::uint32_t kMaxImageSide = 32767;
inline constexpr std::uint64_t kMaxImagePixels = std::uint64_t{1} << 27U;

// The size is checked before any pixel is decoded.
Result<GreyImage> parse_image(std::string_view bytes);

// Its errors name the file.
Result<GreyImage> read_image(const std::string& path);

// Three bytes to a pixel.
Result<std::string> to_png(std::uint32_t width, std::uint32_t height, std::string_view colours);

// The parts of parse_image.
Result<void> check_image_size(std::uint64_t width, std::uint64_t height);
Result<GreyImage> parse_png(std::string_view bytes);
Result<GreyImage> parse_jpeg(std::string_view bytes);

}  // namespace ct::locate
