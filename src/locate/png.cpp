#include <png.h>

#include <memory>

#include "core/text.hpp"
#include "locate/image_file.hpp"

namespace ct::locate {
namespace {

std::uint64_t big_endian_at(std::string_view bytes, std::size_t at) {
  std::uint64_t number = 0;
  for (const char byte : bytes.substr(at, 4))
    number = number << 8U | static_cast<std::uint8_t>(byte);
  return number;
}

}  // namespace

Result<GreyImage> parse_png(std::string_view bytes) {
  // The library would call a side of over a million pixels damage.
  if (bytes.size() >= 24 && bytes.substr(12, 4) == "IHDR")
    CT_TRY(check_image_size(big_endian_at(bytes, 16), big_endian_at(bytes, 20)));
  png_image file{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, void (*)(png_image*)> closer(&file, png_image_free);
  const auto damaged = [&] {
    return fail(COTENANT_INVALID, "it is a damaged PNG image ({}); save or copy it again",
                printable(file.message));
  };
  if (png_image_begin_read_from_memory(&file, bytes.data(), bytes.size()) == 0) return damaged();
  CT_TRY(check_image_size(file.width, file.height));
  file.format = PNG_FORMAT_GRAY;
  file.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  GreyImage image{file.width, file.height,
                  std::string(std::size_t{file.width} * file.height, '\0')};
  if (png_image_finish_read(&file, nullptr, image.pixels.data(), 0, nullptr) == 0) return damaged();
  return image;
}

Result<std::string> to_png(std::uint32_t width, std::uint32_t height, std::string_view colours) {
  png_image file{.version = PNG_IMAGE_VERSION,
                 .width = width,
                 .height = height,
                 .format = PNG_FORMAT_RGB,
                 .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(file);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&file, bytes.data(), &size, 0, colours.data(), 0, nullptr) == 0)
    return fail(COTENANT_SYSTEM, "cannot make a PNG image: {}", printable(file.message));
  bytes.resize(size);
  return bytes;
}

}  // namespace ct::locate
