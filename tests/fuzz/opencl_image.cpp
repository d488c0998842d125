// The image of an OpenCL source gives that source back.
#include "device/opencl/image.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::text_of(data, size);
  std::ignore = opencl::parse_image(text);
  const auto image = opencl::make_image(text);
  if (fuzz::accepted(image)) CT_ASSERT(opencl::parse_image(*image).value().payload == text);
  return 0;
}
