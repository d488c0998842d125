// A PGM, PNG or JPEG image has the pixels that its size calls for.
#include "fuzz.hpp"
#include "locate/image_file.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto image = locate::parse_image(fuzz::text_of(data, size));
  if (!fuzz::accepted(image)) return 0;
  CT_ASSERT(!image->pixels.empty() &&
            image->pixels.size() == std::uint64_t{image->width} * image->height);
  return 0;
}
