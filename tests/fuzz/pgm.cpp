// An image has the pixels that its size calls for, and can be saved and read back.
#include "formats/pgm.hpp"

#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto images = formats::parse_pgm(fuzz::text_of(data, size));
  if (!fuzz::accepted(images)) return 0;
  std::string saved;
  for (const formats::GreyImage& image : *images) {
    CT_ASSERT(image.pixels.size() == std::uint64_t{image.width} * image.height);
    saved += formats::to_pgm(image);
  }
  CT_ASSERT(formats::parse_pgm(saved).value() == *images);
  return 0;
}
